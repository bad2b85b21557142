//! A tar archive, read from start to end.

use std::io::{self, ErrorKind};
use std::time::{Duration, UNIX_EPOCH};

use tar::{EntryType, Header};
use tenure_heap::Workspace;

use super::unpacker::{Entry, Unpacker, is_fatal};
use crate::{Result, Stream};

/// A dump may have a tar file's mark at the same place by chance.
pub fn has_checksum(block: &[u8]) -> bool {
    let header = Header::from_byte_slice(block);
    let mut mended = header.clone();
    mended.set_cksum();
    header.cksum().is_ok_and(|sum| mended.cksum().is_ok_and(|right| sum == right))
}

pub fn unpack(workspace: &Workspace, stream: Stream) -> Result<Unpacker<'_>> {
    let (packed_len, consumed) = stream.progress();
    let mut unpacker = Unpacker::new(workspace, packed_len, consumed)?;
    let mut archive = tar::Archive::new(stream.into_reader());
    let mut fault = None;
    for entry in archive.entries()? {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                fault = Some(error);
                break;
            }
        };
        let header = entry.header();
        if matches!(
            header.entry_type(),
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse
        ) {
            let modified =
                header.mtime().ok().and_then(|it| UNIX_EPOCH.checked_add(Duration::from_secs(it)));
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            unpacker.add(Entry { name, modified, bytes: entry.size() }, Ok(entry))?;
        }
    }
    // An archive ends with two empty blocks, of which one has been read. After them comes the
    // checksum of any compression.
    let rest = io::copy(&mut archive.into_inner(), &mut io::sink());
    match (fault, rest) {
        (Some(error), _) | (_, Err(error)) if is_fatal(&error) => return Err(error.into()),
        (_, Err(error)) if error.kind() != ErrorKind::UnexpectedEof => {
            return Err(crate::Error::Archive(format!("its compressed data is corrupt ({error})")));
        }
        (_, Ok(0) | Err(_)) => unpacker.stops_early("is cut off".into()),
        // The crate's words may quote a header, which is anything at all.
        (Some(_), _) => unpacker.stops_early("is damaged".into()),
        (None, Ok(_)) => {}
    }
    Ok(unpacker)
}
