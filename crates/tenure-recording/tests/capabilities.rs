//! What a recording declares decides what its analyses may assume.

use tenure_recording::{Capabilities, Coverage, Header, Watched};

fn capabilities(runtime: &str, coverage: Option<Coverage>, is_watched: bool) -> Capabilities {
    let header = Header { runtime: runtime.into(), program: String::new(), coverage, timing: None };
    let mut capabilities = Capabilities::new(&header);
    if is_watched {
        let watched = Watched { process: 1, survivors_only: true, births_only: false };
        capabilities.watch(&watched, runtime);
    }
    capabilities
}

#[test]
fn only_samples_of_survivors_lack_totals() {
    let lacks_totals = |coverage| capabilities("Toy", Some(coverage), true).survivors_only;
    assert_eq!([Coverage::Sampled, Coverage::All].map(lacks_totals), [true, false]);
}

#[test]
fn advice_names_an_option_only_where_it_applies() {
    let names_it = |runtime, is_watched| {
        capabilities(runtime, None, is_watched).runtime.no_births.contains("--trace-class")
    };
    assert!(names_it("Dart 3.9", true));
    assert!(!names_it("Dart 3.9", false) && !names_it("Toy", true));
}
