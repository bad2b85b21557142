//! The inspector's id where `--inspect-publish-uid` keeps it out of the listing. Node holds it as a
//! C++ string for as long as the port is open, so whoever may read the process's memory has it.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use tenure_system::Process;

/// A random UUID, and the end of a string. `x` is any hexadecimal digit.
const SHAPE: &[u8] = b"xxxxxxxx-xxxx-4xxx-xxxx-xxxxxxxxxxxx\0";
/// The least that any allocator gives a block of that size.
const ALIGNMENT: usize = 8;
const BLOCK: usize = 1 << 20;

pub fn can_be_read(process: &Process) -> bool {
    File::open(process.file("mem")).is_ok()
}

/// The first string of that shape that `opens` accepts.
pub fn find(process: &Process, opens: impl Fn(&str) -> bool) -> Option<String> {
    let (memory, mut buffer) =
        (File::open(process.file("mem")).ok()?, vec![0; BLOCK + SHAPE.len()]);
    let mut blocks = allocated(process).into_iter().flat_map(|range| range.step_by(BLOCK));
    blocks.find_map(|start| {
        let length = memory.read_at(&mut buffer, start).ok()?;
        let texts = buffer[..length].windows(SHAPE.len()).step_by(ALIGNMENT);
        let ids = texts.filter(|text| has_shape(text)).flat_map(|text| str::from_utf8(text));
        ids.map(|id| id.trim_end_matches('\0')).find(|id| opens(id)).map(String::from)
    })
}

fn has_shape(text: &[u8]) -> bool {
    let fits = |(&byte, &wanted): (&u8, &u8)| match wanted {
        b'x' => byte.is_ascii_hexdigit(),
        _ => byte == wanted,
    };
    text[8] == b'-' && text.iter().zip(SHAPE).all(fits)
}

/// Its writable memory that no file backs. First is the heap that glibc gives the main thread.
fn allocated(process: &Process) -> Vec<Range<u64>> {
    let maps = process.maps();
    let mut rows: Vec<_> =
        maps.lines().filter(|row| row.contains(" rw-p ") && !row.contains('/')).collect();
    rows.sort_by_key(|row| !row.ends_with("[heap]"));
    let ranges = rows.iter().filter_map(|row| {
        let (start, end) = row.split(' ').next()?.split_once('-')?;
        Some(u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?)
    });
    ranges.collect()
}
