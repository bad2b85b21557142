//! The names of a run's files. Nothing else makes one or takes one apart.
//!
//! | Name | What it is |
//! |---|---|
//! | `NAME.tenure` | One heap's recording |
//! | `NAME-EVENT.EXT`, `NAME-EVENT-N.EXT` | A dump of that heap, numbered if its event repeats |
//! | `NAME-EVENT.EXT.zst` | The same, compressed |
//! | `NAME.pb.gz` | Its latest profile for pprof |
//! | `.FILE.part` | A file that is not yet whole |
//! | `unrecorded.jsonl` | A line of JSON for each process that could not be recorded |
//! | `.scratch-PID/` | Where other processes write dumps, while process PID records them |
//! | `.scratch-PID/no-signal` | Says that PID takes no request for a dump |

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::DumpEvent;

pub const UNRECORDED: &str = "unrecorded.jsonl";
pub const NO_SIGNAL: &str = "no-signal";

pub const HEAP_SNAPSHOT: &str = "heapsnapshot";
pub const HPROF: &str = "hprof";
pub const DART_HEAP: &str = "dartheap";
const DUMP_EXTENSIONS: [&str; 4] = [HEAP_SNAPSHOT, "heaptimeline", HPROF, DART_HEAP];
const FLIGHT_RECORDING: &str = "jfr";
const PROFILE: &str = "heapprofile";
const COMPRESSIONS: [&str; 4] = ["gz", "zst", "bz2", "xz"];
const ARCHIVES: [&str; 6] = ["zip", "tar", "tgz", "tzst", "tbz2", "txz"];
const RECORDING: &str = "tenure";
const PART: &str = "part";

/// The NAME for a program's files.
pub fn name_for(program: &str) -> String {
    safe_name(&stem(program.as_ref()))
}

/// Short, not hidden, and with nothing that a shell would read.
pub fn safe_name(name: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || "._-".contains(c) { c } else { '_' };
    let name: String = name.trim_start_matches(['.', '-']).chars().map(safe).take(48).collect();
    if name.is_empty() { "program".into() } else { name }
}

pub fn recording_name(name: &str) -> String {
    format!("{name}.{RECORDING}")
}

/// `number` counts the event's dumps from 1.
pub fn dump_name(name: &str, event: DumpEvent, number: u64, extension: &str) -> String {
    let number = if event.repeats() { format!("-{number}") } else { String::new() };
    format!("{name}-{}{number}.{extension}", event.name())
}

/// The extension of such a dump once it is compressed.
pub fn compressed(extension: &str) -> String {
    format!("{extension}.zst")
}

pub fn profile_beside(recording: &Path) -> PathBuf {
    recording.with_extension("pb.gz")
}

pub fn part_name(file: &str) -> String {
    format!(".{file}.{PART}")
}

pub fn scratch_name(recorder: u32) -> String {
    format!(".scratch-{recorder}")
}

pub fn is_recording(path: impl AsRef<Path>) -> bool {
    path.as_ref().extension() == Some(RECORDING.as_ref())
}

pub fn is_part(path: &Path) -> bool {
    path.extension() == Some(PART.as_ref())
}

/// Whether it is named as a whole dump is, compressed or not.
pub fn has_dump_extension(path: &Path) -> bool {
    extensions(path).first().is_some_and(|last| DUMP_EXTENSIONS.contains(last))
}

pub fn is_flight_recording(path: &Path) -> bool {
    extensions(path).first() == Some(&FLIGHT_RECORDING)
}

/// Whether it is named as any file is that Tenure reads, short of an archive.
pub fn is_heap_file(path: &Path) -> bool {
    let others = [RECORDING, FLIGHT_RECORDING, PROFILE];
    has_dump_extension(path) || extensions(path).first().is_some_and(|last| others.contains(last))
}

/// As `heap.hprof.zip` and `heap.hprof.tar.gz` are.
pub fn is_archived_dump(path: &Path) -> bool {
    matches!(&extensions(path)[..], [last, dump, ..] if ARCHIVES.contains(last) && DUMP_EXTENSIONS.contains(dump))
}

/// The last first, from before those of any compression. A hidden file has none.
fn extensions(path: &Path) -> Vec<&str> {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let parts = name.split(|&byte| byte == b'.').skip(1).filter(|_| !name.starts_with(b"."));
    let parts = Vec::from_iter(parts.map(|part| str::from_utf8(part).unwrap_or_default()));
    parts.into_iter().rev().skip_while(|part| COMPRESSIONS.contains(part)).collect()
}

/// The event in a name that [`dump_name`] gave, for any recording.
pub fn dump_event(path: impl AsRef<Path>) -> Option<DumpEvent> {
    let stem = dump_stem(path.as_ref());
    let unnumbered = stem.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
    DumpEvent::named(unnumbered.rsplit_once('-')?.1)
}

/// The `EVENT` or `EVENT-N` of such a name.
pub fn dump_label(name: &str) -> Option<String> {
    let stem = dump_stem(name.as_ref());
    Some(stem[stem.rfind(dump_event(name)?.name())?..].into())
}

/// Whether it is a periodic dump of the kind that gives way first, when a run's dumps fill their room.
pub fn is_spare(name: &str) -> bool {
    let number = dump_stem(name.as_ref()).rsplit('-').next().and_then(|it| it.parse::<u64>().ok());
    dump_event(name).is_some_and(DumpEvent::is_periodic)
        && !number.is_some_and(u64::is_power_of_two)
}

/// A folder's recordings, by name.
pub fn recordings(folder: &Path) -> io::Result<Vec<PathBuf>> {
    list(folder, |path| is_recording(path) && !path.is_dir())
}

/// A recording's dumps, by name.
pub fn dumps_beside(recording: &Path) -> Vec<PathBuf> {
    beside(recording, |file| event_in(recording, file).is_some())
}

/// Whether it is named as one of them.
pub fn is_dump_of(recording: &Path, dump: &Path) -> bool {
    event_in(recording, &dump.file_name().unwrap_or_default().to_string_lossy()).is_some()
}

/// The recording that a dump was written with.
pub fn recording_of(dump: &Path) -> Option<PathBuf> {
    let file = dump.file_name()?.to_string_lossy();
    let recordings = beside(dump, |other| is_recording(other)).into_iter();
    recordings
        .filter(|recording| event_in(recording, &file).is_some())
        .max_by_key(|path| path.as_os_str().len())
}

/// Its dumps on one event, with those that are still being written.
pub fn dumps_begun(recording: &Path, event: DumpEvent) -> Vec<PathBuf> {
    beside(recording, |file| event_in(recording, file.trim_start_matches('.')) == Some(event))
}

/// Whatever follows the event is ignored, since the user may have compressed the dump.
fn event_in(recording: &Path, file: &str) -> Option<DumpEvent> {
    let rest = file.strip_prefix(&stem(recording))?.strip_prefix('-')?;
    DumpEvent::named(rest.split(['-', '.']).next()?)
}

fn beside(recording: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let folder = recording.parent().filter(|folder| *folder != Path::new(""));
    let is_wanted =
        |path: &Path| is_wanted(&path.file_name().unwrap_or_default().to_string_lossy());
    list(folder.unwrap_or(Path::new(".")), is_wanted).unwrap_or_default()
}

fn list(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| is_wanted(path));
    paths.sort();
    Ok(paths)
}

fn dump_stem(path: &Path) -> String {
    let is_compressed =
        path.extension().is_some_and(|last| COMPRESSIONS.iter().any(|it| last == *it));
    if is_compressed { stem(stem(path).as_ref()) } else { stem(path) }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
