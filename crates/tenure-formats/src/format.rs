use crate::{Error, Result};

/// A family of files, told apart by their first bytes.
#[derive(Clone, Copy, Debug)]
pub enum Format {
    V8,
    Hprof,
    Dart,
}

const HPROF: &[u8] = b"JAVA PROFILE 1.0.";
const USE_HPROF: &str =
    "Tenure reads binary HPROF, as `jcmd PID GC.heap_dump FILE` writes on HotSpot";
const UNPACK: &str = "unpack it first (gzip and zstd are read as they are)";

/// First bytes that users bring by mistake, what they are, and what to do.
const FOREIGN: [(&[u8], &str, &str); 6] = [
    (b"\0\x12portable heap dump", "an IBM portable heap dump (.phd)", USE_HPROF),
    (b"FLR\0", "a Java Flight Recorder file", USE_HPROF),
    (b"\x7fELF", "an ELF program or core file", "Tenure needs a dump that the runtime wrote"),
    (b"PK\x03\x04", "a zip archive", UNPACK),
    (b"\xfd7zXZ\0", "compressed with xz", UNPACK),
    (b"BZh", "compressed with bzip2", UNPACK),
];

impl Format {
    pub fn of(head: &[u8]) -> Result<Self> {
        if let Some(&(_, what, advice)) = FOREIGN.iter().find(|(magic, ..)| head.starts_with(magic))
        {
            return Err(Error::Foreign { what, advice });
        }
        if let Some(rest) = head.strip_prefix(HPROF) {
            return match rest.get(1) {
                Some(0) | None => Ok(Self::Hprof),
                Some(_) => Err(Error::Foreign {
                    what: "the text output of the old hprof agent",
                    advice: "run the agent with format=b to get a binary dump",
                }),
            };
        }
        match head {
            [] => Err(Error::Empty),
            _ if head.starts_with(crate::dart::MAGIC) => Ok(Self::Dart),
            _ if head.trim_ascii_start().starts_with(b"{") => Ok(Self::V8),
            _ if head.get(257..262) == Some(b"ustar") => {
                Err(Error::Foreign { what: "a tar archive", advice: UNPACK })
            }
            _ => {
                Err(Error::Unknown { start: head[..head.len().min(16)].escape_ascii().to_string() })
            }
        }
    }
}
