//! Lines of the program's source. A recording may come from anyone, so the files that it names are
//! read only under the folder that the user gave.

use std::collections::VecDeque;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Serialize;

use crate::error::{Error, Result};

const LINES_AROUND: u32 = 5;
const MAX_LINE_LENGTH: usize = 300;
const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_LISTED: usize = 200_000;

#[derive(Serialize, ts_rs::TS)]
pub struct Excerpt {
    /// From the folder.
    path: String,
    first_line: u32,
    lines: Vec<String>,
}

pub struct SourceRoot {
    folder: PathBuf,
    /// Listed only if a name is not a path from the folder, as on a JVM.
    files: OnceLock<Vec<PathBuf>>,
}

impl SourceRoot {
    pub fn new(folder: &Path) -> Result<Self> {
        let real = fs::read_dir(folder).and_then(|_| folder.canonicalize());
        Ok(Self { folder: real.map_err(Error::on("read", folder))?, files: OnceLock::new() })
    }

    pub fn excerpt(&self, name: &str, line: u32) -> std::result::Result<Excerpt, String> {
        let path = self.find(name)?;
        let mut bytes = Vec::new();
        let read = fs::File::open(&path)
            .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
        read.map_err(|error| format!("cannot read {name}: {error}"))?;

        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
        let first_line = line.saturating_sub(LINES_AROUND).max(1);
        let numbered =
            (1..=line.saturating_add(LINES_AROUND)).zip(text.split_terminator(['\n', '\r']));
        let lines = numbered.filter(|&(number, _)| number >= first_line);
        let lines: Vec<_> =
            lines.map(|(_, text)| text.chars().take(MAX_LINE_LENGTH).collect()).collect();
        if line.checked_sub(first_line).is_none_or(|row| row as usize >= lines.len()) {
            return Err(format!(
                "{name} has no line {line}, so it has changed since the recording"
            ));
        }
        let path = path.strip_prefix(&self.folder).unwrap_or(&path).to_string_lossy().into_owned();
        Ok(Excerpt { path, first_line, lines })
    }

    fn find(&self, name: &str) -> std::result::Result<PathBuf, String> {
        let spelt = match name.strip_prefix("file://") {
            Some(url) => percent_encoding::percent_decode_str(url).decode_utf8_lossy(),
            None => name.into(),
        };
        let (path, absent) =
            (Path::new(&*spelt), || format!("{name} is not under the source root"));
        let installed = || self.inside(&self.installed(&spelt)?);
        if let Some(found) = self.inside(&self.folder.join(path)).or_else(installed) {
            return Ok(found);
        }
        let files = self.files.get_or_init(|| list(&self.folder));
        let mut ending = files.iter().filter(|file| path.is_relative() && file.ends_with(path));
        match (ending.next(), ending.next()) {
            (Some(only), None) => self.inside(only).ok_or_else(absent),
            (None, _) => Err(absent()),
            _ => Err(format!("several files under the source root are called {name}")),
        }
    }

    /// Where npm keeps `PACKAGE@VERSION/PATH`, if that is the version which it has at the top.
    fn installed(&self, name: &str) -> Option<PathBuf> {
        // A scoped package begins with an `@` of its own.
        let (package, rest) = name.split_at(name.get(1..)?.find('@')? + 1);
        let (version, path) = rest[1..].split_once('/')?;
        let folder = self.folder.join("node_modules").join(package);
        let manifest = fs::read(self.inside(&folder.join("package.json"))?).ok()?;
        let manifest: serde_json::Value = serde_json::from_slice(&manifest).ok()?;
        (manifest["version"] == version).then(|| folder.join(path))
    }

    /// Links are followed first, since one may lead out of the folder.
    fn inside(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok().filter(|real| real.starts_with(&self.folder) && real.is_file())
    }
}

/// The shallowest files, without hidden and installed ones.
fn list(root: &Path) -> Vec<PathBuf> {
    let (mut files, mut folders) = (Vec::new(), VecDeque::from([root.to_owned()]));
    while let Some(folder) = folders.pop_front().filter(|_| files.len() < MAX_LISTED) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            match entry.file_type() {
                _ if name.as_encoded_bytes().starts_with(b".") || name == "node_modules" => {}
                Ok(kind) if kind.is_dir() => folders.push_back(entry.path()),
                _ => files.push(entry.path()),
            }
        }
    }
    files
}
