//! Every name that is made for a run's file is read back as what it was made from.

use std::fs;
use std::path::Path;

use tenure_recording::{DumpEvent, files};

#[test]
fn a_dump_s_name_gives_its_event_whatever_the_program_is_called() {
    for program in ["app", "on-exit.2", "gc-7"] {
        for event in DumpEvent::ALL {
            let name = files::dump_name(program, event, 12, files::HPROF);
            assert_eq!(files::dump_event(&name), Some(event), "{name}");
            assert!(files::has_dump_extension(Path::new(&format!("{name}.gz"))));
            assert!(!files::has_dump_extension(Path::new(&files::part_name(&name))));
        }
    }
    assert_eq!(files::dump_event("exit.hprof"), None);
}

#[test]
fn a_folder_s_dumps_are_divided_among_its_recordings() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second, exit, signal, part, _, _] = [
        "app.tenure",
        "app.2.tenure",
        "app-exit.hprof.gz",
        "app-signal-1.hprof",
        ".app-signal-2.hprof.part",
        "app.2-exit.hprof",
        "app-notes.hprof",
    ]
    .map(|name| {
        fs::write(folder.path().join(name), "").unwrap();
        folder.path().join(name)
    });
    assert_eq!(files::dumps_beside(&first), [exit, signal.clone()]);
    assert_eq!(files::dumps_begun(&first, DumpEvent::Signal), [part, signal]);
    assert_eq!(files::recordings(folder.path()).unwrap(), [second, first]);
}
