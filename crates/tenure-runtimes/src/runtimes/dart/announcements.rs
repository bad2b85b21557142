//! The named pipe to which VMs write their service's address.
//!
//! An address holds the token that controls the VM, and a pipe keeps it off the disk. There may be
//! many: a program that starts `dart` with `Platform.executableArguments` passes our flags on.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;
use std::process::Command;

use serde::Deserialize;

#[derive(Deserialize)]
struct Announcement {
    uri: String,
}

/// Never ends. It is open for writing too, so that opening does not wait, and a VM's closing it is
/// no end.
pub fn addresses(pipe: &Path) -> io::Result<impl Iterator<Item = String> + use<>> {
    let pipe = BufReader::new(File::options().read(true).write(true).open(pipe)?);
    let announcements = serde_json::Deserializer::from_reader(pipe).into_iter::<Announcement>();
    Ok(announcements.map_while(|announcement| Some(announcement.ok()?.uri)))
}

pub fn make_pipe(path: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if rustix::fs::mkfifoat(rustix::fs::CWD, path, 0o600.into()).is_ok() {
        return Ok(());
    }
    // macOS has no `mkfifoat` that we can call.
    let made = Command::new("mkfifo").args(["-m", "600"]).arg(path).output()?;
    let why = || io::Error::other(String::from_utf8_lossy(&made.stderr).trim().to_owned());
    made.status.success().then_some(()).ok_or_else(why)
}
