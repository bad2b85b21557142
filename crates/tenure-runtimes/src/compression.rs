//! Makes a whole dump small.

use std::fs::{self, File};
use std::io;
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
