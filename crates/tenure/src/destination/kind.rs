//! Tells an earlier output, which may be replaced, from any other file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use tenure_formats::htrace::Form;
use tenure_formats::{Stream, export::parquet};

use crate::commands::export::{CSV_COLUMNS, PPROF_MAPPING};
use crate::error::{Error, Result};

/// What a command writes.
#[derive(Clone, Copy)]
pub enum Kind {
    /// An object's, which could be anything, so they replace nothing.
    Bytes,
    Csv,
    Folded,
    Htrace,
    Page,
    Parquet,
    Pprof,
    RedactedDump,
    StatsStream,
}

impl Kind {
    /// Fails if writing to `path` would lose something else. A forgotten argument makes an option
    /// take a script's or a dump's name, and that must not cost the file.
    pub fn claim(self, path: &Path) -> Result<()> {
        let has_content = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        if has_content && !self.is_in(path).unwrap_or(false) {
            let other = self.name().map(|name| format!(", and is not an earlier {name}"));
            let why = format!(
                "it exists{}. Remove it, or choose another name",
                other.unwrap_or_default()
            );
            return Err(Error::on("write", path)(why));
        }
        Ok(())
    }

    fn name(self) -> Option<&'static str> {
        Some(match self {
            Self::Bytes => return None,
            Self::Csv => "CSV export",
            Self::Folded => "export of folded stacks",
            Self::Htrace => "heap trace",
            Self::Page => "report file",
            Self::Parquet => "Parquet export",
            Self::Pprof => "pprof export",
            Self::RedactedDump => "redacted dump",
            Self::StatsStream => "stats stream",
        })
    }

    fn is_in(self, path: &Path) -> tenure_formats::Result<bool> {
        let stream = Stream::open(path)?;
        let head = String::from_utf8_lossy(stream.head());
        Ok(match self {
            Self::Bytes => false,
            Self::Csv => head.starts_with(&CSV_COLUMNS[..9].join(",")),
            Self::Folded => is_folded(stream)?,
            Self::Htrace => Form::of(stream.head()).is_some(),
            Self::Page => head.starts_with("<!doctype") && head.contains("<title>Tenure</title>"),
            Self::Parquet => contains(footer(path)?, parquet::CREATOR.as_bytes())?,
            // Every export begins with a sample type.
            Self::Pprof => head.starts_with('\n') && contains(stream.into_reader(), PPROF_MAPPING)?,
            Self::RedactedDump => tenure_formats::Dump::is_redacted(&stream),
            Self::StatsStream => head.starts_with(r#"{"schema":1,"time_ms":"#),
        })
    }
}

/// The format has no signature, so every line must fit it, and some must have a caller.
fn is_folded(stream: Stream) -> io::Result<bool> {
    let mut has_caller = false;
    for line in BufReader::new(stream.into_reader()).lines() {
        let line = line?;
        match line.rsplit_once(' ') {
            Some((stack, figure)) if figure.parse::<u64>().is_ok() => {
                has_caller |= stack.contains(';');
            }
            _ => return Ok(false),
        }
    }
    Ok(has_caller)
}

/// A Parquet file's last bytes, among which is the name of its writer.
fn footer(path: &Path) -> io::Result<File> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(64)))?;
    Ok(file)
}

fn contains(reader: impl Read, wanted: &[u8]) -> io::Result<bool> {
    let mut window = vec![0; wanted.len()];
    for byte in BufReader::new(reader).bytes() {
        window.rotate_left(1);
        window[wanted.len() - 1] = byte?;
        if window == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}
