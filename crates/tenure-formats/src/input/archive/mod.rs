//! The heap files in a zip or tar archive.
//!
//! They are unpacked one after another into a temporary file that has no name. So a member's own
//! name is only ever a label, and links, devices and permissions mean nothing.

mod tar;
mod unpacker;
mod zip;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use tenure_heap::Workspace;
use unpacker::Unpacker;

use super::{Input, Stream};
use crate::{Error, Result};

/// It has at least one member.
pub struct Archive {
    /// By a relative path with no `..` in it.
    pub members: BTreeMap<PathBuf, Member>,
}

pub struct Member {
    pub modified: Option<SystemTime>,
    /// Or why it cannot be had. A spoilt dump must not drop out of a series unnoticed.
    content: std::result::Result<Input, String>,
}

impl Archive {
    pub fn recognises(stream: &Stream) -> bool {
        is_archive(stream.head())
    }

    pub fn unpack(workspace: &Workspace, stream: Stream) -> Result<Self> {
        let unpacker = match is_tar(stream.head()) {
            true => tar::unpack(workspace, stream),
            false => zip::unpack(workspace, stream.settle(workspace)?),
        };
        unpacker.and_then(Unpacker::finish)
    }
}

impl Member {
    pub fn open(&self) -> Result<Stream> {
        Stream::of_input(self.content.clone().map_err(Error::Archive)?)
    }

    /// Unpacked.
    pub fn bytes(&self) -> u64 {
        self.content.as_ref().map_or(0, Input::len)
    }
}

fn is_archive(head: &[u8]) -> bool {
    // A member, the end of an empty archive, or the mark of one that was meant to be split.
    is_tar(head)
        || matches!(head, [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..])
}

/// It begins with a member's name, which may look like anything.
pub(super) fn is_tar(head: &[u8]) -> bool {
    matches!(head.get(257..265), Some(b"ustar\x0000" | b"ustar  \0"))
        && head.get(..512).is_some_and(tar::has_checksum)
}
