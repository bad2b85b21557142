//! How a dump that the program writes itself gets into the scratch folder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tenure_system::{disk_room, is_in_memory};

use super::{AgentHost, folder};
use crate::probe::DumpNeeds;

/// A link to the scratch folder, since a JVM can open only the names that its locale can spell. For a program
/// that cannot reach ours, it is a folder.
const DUMPS: &str = "dumps";

impl AgentHost {
    pub(super) fn open_handover(&self) -> io::Result<()> {
        match self.root.is_ours() {
            true => std::os::unix::fs::symlink(&self.scratch, self.private(DUMPS)),
            false => folder::make_private(&self.root, &self.private(DUMPS)),
        }
    }

    /// Where the program is to write a dump of this name.
    pub fn handover(&self, name: impl AsRef<Path>) -> PathBuf {
        self.private(DUMPS).join(name)
    }

    /// Moves what it has `written` to a `part` in the scratch folder.
    pub fn fetch(&self, written: &Path, part: &Path) -> io::Result<()> {
        if self.root.is_ours() {
            return fs::rename(written, part);
        }
        let opened = self.root.open(written);
        let _ = self.root.remove_file(written);
        // The program decides how long the file is, and must not fill our disk.
        let room = disk_room(&self.scratch).unwrap_or(u64::MAX) / 10 * 9;
        let mut file = opened?.take(room);
        io::copy(&mut file, &mut File::create(part)?).map(drop)
    }

    /// The free bytes wherever the program's own dump passes through. If it lies in memory on its way, that is added to its `needs`.
    pub fn disk_for(&self, needs: &mut DumpNeeds) -> u64 {
        let about = |folder: &Path| Ok((disk_room(folder), is_in_memory(folder)));
        let (theirs, is_in_memory) =
            self.root.with(&self.private(DUMPS), about).unwrap_or_default();
        needs.memory += if is_in_memory { needs.disk } else { 0 };
        theirs.into_iter().chain(disk_room(&self.scratch)).min().unwrap_or(u64::MAX)
    }
}
