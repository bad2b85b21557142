use tenure_heap::*;

#[test]
fn columns_keep_their_values_while_they_are_paged_out() {
    // The process is always over a limit of one byte, so pages are dropped all the time.
    let workspace = Workspace::new(Some(1));
    let mut list = List::new(&workspace, 0).unwrap();
    for value in 0..1_000_000_u64 {
        list.reserve(&workspace, 1).unwrap();
        list.push(value * value);
    }
    assert!(list.iter().copied().eq((0..1_000_000).map(|value| value * value)));
}

#[test]
fn sizes_that_would_overflow_are_refused() {
    let cells = Column::new(&crate::sketch::WORKSPACE, 2).unwrap();
    let sizes = Sizes::new(cells, [(Node(0), u64::MAX), (Node(1), 1 << 20)]);
    assert!(matches!(sizes, Err(Error::TooManyBytes)));
}
