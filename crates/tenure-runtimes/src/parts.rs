//! The last steps for a whole dump in the scratch folder.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The fastest. It leaves about a fifth, and the others little less.
const LEVEL: i32 = 1;

/// The file keeps its name.
pub fn compress_if(is_wanted: bool, part: &Path) -> io::Result<()> {
    if is_wanted {
        let whole = File::open(part)?;
        fs::remove_file(part)?;
        zstd::stream::copy_encode(whole, File::create(part)?, LEVEL)?;
    }
    Ok(())
}

/// Gives it its name, for its owner alone.
pub fn publish(part: &Path, path: &Path) -> io::Result<()> {
    fs::set_permissions(part, Permissions::from_mode(0o600))?;
    fs::rename(part, path)
}
