use crate::htrace::Form;
use crate::input::Compression;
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
const UNPACK: &str = "unpack it first (gzip, zstd, bzip2, xz, zip and tar are read as they are)";

/// First bytes that users bring by mistake, what they are, and what to do.
const FOREIGN: [(&[u8], &str, &str); 5] = [
    (b"\0\x12portable heap dump", "an IBM portable heap dump (.phd)", USE_HPROF),
    (b"\x7fELF", "an ELF program or core file", "Tenure needs a dump that the runtime wrote"),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive", UNPACK),
    (b"Rar!\x1a\x07", "a RAR archive", UNPACK),
    (b"\x04\x22\x4d\x18", "compressed with LZ4", UNPACK),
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
            _ if Compression::of(head).is_some() => {
                Err(Error::Foreign { what: "compressed twice", advice: "unpack it once first" })
            }
            _ => {
                Err(Error::Unknown { start: head[..head.len().min(16)].escape_ascii().to_string() })
            }
        }
    }
}

/// Whether the first bytes are of any file that Tenure reads, and not of some other JSON.
pub fn is_heap_file(head: &[u8]) -> bool {
    let has = |word| encoding_rs::UTF_8.decode(head).0.contains(word);
    let is_text = encoding_rs::Encoding::for_bom(head).is_some();
    match Format::of(head) {
        Ok(Format::Hprof | Format::Dart) => true,
        format if format.is_ok() || is_text => has("\"node_fields\"") || has("\"selfSize\""),
        _ => {
            let starts = [tenure_recording::MAGIC.as_slice(), crate::jfr::MAGIC];
            starts.iter().any(|magic| head.starts_with(magic)) || Form::of(head).is_some()
        }
    }
}
