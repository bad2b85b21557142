//! Where `-o` leads. A file gets its name only once it is whole, and is for its owner alone.

mod kind;

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

pub use kind::Kind;
use tenure_recording::files;
use tenure_system::PartFile;

use crate::error::{Error, Result};

/// Has `fill` write to `path`, or to standard output for `-`. Its outer error is that of `source`,
/// and its inner one the output's. It replaces only an earlier output of this `kind`, and never the source.
pub fn write(
    kind: Kind,
    path: &Path,
    source: &Path,
    fill: impl FnOnce(&mut BufWriter<&mut dyn Write>) -> Result<io::Result<()>>,
) -> Result<()> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        fill(&mut out).map(|written| written.and_then(|()| out.flush()))
    };
    if path == Path::new("-") {
        return buffered(&mut io::stdout().lock())?.map_err(Error::Output);
    }
    let failed = |error: io::Error| Error::on("write", path)(error);
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let read = if source == Path::new("-") { Path::new("/dev/stdin") } else { source };
    if is_same_file(read, path) {
        return Err(Error::on("write", path)("that is the source itself"));
    }
    kind.claim(path)?;
    // A device or pipe must be written to, and not replaced.
    if target.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        let mut file = fs::File::options().write(true).open(&target).map_err(failed)?;
        return buffered(&mut file)?.map_err(failed);
    }
    let folder =
        target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let random = getrandom::u64().map_err(|error| failed(error.into()))?;
    let name = files::part_name(&format!("{random:016x}"));
    let mut part = PartFile::create(folder.join(name)).map_err(failed)?;
    #[cfg(unix)]
    part.path().map(remove_on_signal).transpose().map_err(failed)?;
    buffered(&mut part.file)?.map_err(failed)?;
    part.persist(&target).map_err(failed)
}

/// For a file system on which a part must have a name. The signal still ends the process.
#[cfg(unix)]
fn remove_on_signal(part: &Path) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    static PARTS: std::sync::Mutex<Vec<std::path::PathBuf>> = std::sync::Mutex::new(Vec::new());

    PARTS.lock().expect("nothing panics with it").push(part.into());
    let is_fatal = |&signal: &i32| !tenure_system::Process::own().ignores(signal);
    let fatal = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(is_fatal);
    let mut signals = signal_hook::iterator::Signals::new(fatal)?;
    let wait = move || {
        for signal in signals.forever() {
            let parts = PARTS.lock().expect("nothing panics with it");
            parts.iter().for_each(|part| drop(fs::remove_file(part)));
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    fs::canonicalize(one).is_ok_and(|one| fs::canonicalize(other).is_ok_and(|other| one == other))
}

/// Makes a write past `ulimit -f` an error, after which a part file is removed. It would be the
/// end of the process. Unlike an ignored signal, a handler is not passed on to children.
pub fn survive_size_limit() {
    #[cfg(unix)]
    {
        static IGNORED: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
        let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, &IGNORED);
    }
}

/// Makes a private folder, unless it is there.
pub fn folder(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(Error::on("write", path))
}
