//! A script's text and source map, and where in the source one of its functions is.

use std::fs;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use oxc_sourcemap::{SourceMap, Token};
use percent_encoding::percent_decode_str;

use super::messages::Function;

const COMMENT: &str = "sourceMappingURL=";
const MAX_FILE_BYTES: u64 = 512 << 20;
/// How many of a file's last lines may have the comment.
const LAST_LINES: usize = 3;
/// How far before its parameters a function's name can be, as in `name = async function (`.
const MAX_NAME_DISTANCE: usize = 4;

/// A file, with columns counted as V8 counts them.
pub struct Text(Vec<Vec<u16>>);

impl Text {
    pub fn new(text: &str) -> Self {
        let lines = text.split(['\n', '\u{2028}', '\u{2029}']);
        Self(lines.map(|line| line.encode_utf16().collect()).collect())
    }

    fn has(&self, line: usize, column: usize, word: &str) -> bool {
        let rest = self.0.get(line).and_then(|line| line.get(column..)).unwrap_or_default();
        rest.iter().copied().take(word.encode_utf16().count()).eq(word.encode_utf16())
    }

    /// Whether the function could start where V8 says. If not, V8 compiled some other text.
    pub fn fits(&self, function: &Function) -> bool {
        let (line, column) = (function.line as usize, function.column as usize);
        let rest = self.0.get(line).and_then(|line| line.get(column..)).unwrap_or_default();
        let rest = String::from_utf16_lossy(&rest[..rest.len().min(80)]);
        let after_word = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_$".contains(c));
        let whole =
            String::from_utf16_lossy(self.0.get(line).map_or(&[], |l| &l[..l.len().min(200)]));
        // V8 makes some functions up, such as constructors and `<instance_members_initializer>`.
        function.name.starts_with('<')
            || whole.contains(&format!("class {}", function.name))
            || (function.line <= 0 && function.column <= 0)
            || ["(", "async", "class"].iter().any(|start| rest.starts_with(start))
            || after_word.trim_start().starts_with("=>")
    }

    /// For a function of which only the line is known.
    pub fn column_of(&self, line: usize, name: &str) -> usize {
        let (start, width) = (format!("{name}("), self.0.get(line).map_or(0, Vec::len));
        let declared = (0..width).find(|&at| self.has(line, at, &format!("function {start}")));
        let found = declared.map(|at| at + "function ".len());
        let found = found.or_else(|| (0..width).find(|&at| self.has(line, at, &start)));
        found.map_or(0, |at| at + name.encode_utf16().count())
    }
}

pub struct Map {
    map: SourceMap<'static>,
    /// In the order of their generated positions.
    tokens: Vec<Token>,
    /// What its sources are relative to.
    folder: PathBuf,
}

pub struct Original {
    pub file: PathBuf,
    /// From 0.
    pub line: u32,
    pub name: Option<String>,
}

pub fn read(file: &Path) -> Option<String> {
    // Opening a pipe could wait for ever.
    file.metadata().ok().filter(|about| about.is_file() && about.len() <= MAX_FILE_BYTES)?;
    let bytes = fs::read(file).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Whether the file's end alone shows that it names no map. The program waits while we read.
pub fn surely_unmapped(file: &Path) -> bool {
    let end = tenure_system::tail(file, 4096).unwrap_or_default();
    let end = String::from_utf8_lossy(&end);
    let lines = end.lines().filter(|line| !line.trim().is_empty());
    lines.count() > LAST_LINES && !end.contains(COMMENT)
}

/// The URL in the comment that ends a generated file.
pub fn url_in(text: &str) -> Option<&str> {
    let mut last_lines = text.lines().rev().filter(|line| !line.trim().is_empty()).take(LAST_LINES);
    last_lines.find_map(|line| {
        let (before, url) = line.rsplit_once(COMMENT)?;
        ["//# ", "//@ ", "/*# "].iter().any(|start| before.ends_with(start)).then_some(())?;
        url.split_whitespace().next()
    })
}

/// A path, or a `file:` URL as one.
pub fn path_of(url: &str) -> PathBuf {
    match url.strip_prefix("file://") {
        Some(path) => decoded(path.split(['?', '#']).next().unwrap_or(path)).into(),
        None => url.into(),
    }
}

fn decoded(url: &str) -> String {
    percent_decode_str(url).decode_utf8_lossy().into_owned()
}

impl Map {
    /// Nothing is ever fetched from a network.
    pub fn load(url: &str, script: &Path) -> Option<Self> {
        let (text, home) = match url.strip_prefix("data:").and_then(|data| data.split_once(',')) {
            Some((kind, data)) if kind.ends_with(";base64") => {
                let bytes = base64::engine::general_purpose::STANDARD.decode(data).ok()?;
                (String::from_utf8_lossy(&bytes).into_owned(), script.to_owned())
            }
            Some((_, data)) => (decoded(data), script.to_owned()),
            None => {
                let file =
                    script.parent()?.join(decoded(url.strip_prefix("file://").unwrap_or(url)));
                (read(&file)?, file)
            }
        };
        let mut map = SourceMap::from_json_string(text.get(text.find('{')?..)?).ok()?;
        map.set_source_contents(Vec::new());
        let mut tokens: Vec<_> = map.get_tokens().collect();
        tokens.sort_by_key(position);
        let folder = home.parent()?.to_owned();
        Some(Self { map: map.into_owned(), tokens, folder })
    }

    /// `generated` lets a shortened name be recognised.
    pub fn find(&self, name: &str, at: (u32, u32), generated: Option<&Text>) -> Option<Original> {
        let after = self.tokens.partition_point(|token| position(token) <= at);
        let on_line = |token: &&Token| token.get_dst_line() == at.0;
        let before = self.tokens[..after].iter().rev().take_while(on_line);
        let token = before.clone().next().or(self.tokens.get(after).filter(on_line))?;
        let name = before.take(MAX_NAME_DISTANCE).find_map(|token| {
            let (line, column) = position(token);
            let is_name = !name.is_empty() && generated?.has(line as usize, column as usize, name);
            self.map.get_name(token.get_name_id().filter(|_| is_name)?).map(String::from)
        });
        let file = self.resolve(self.map.get_source(token.get_source_id()?)?);
        Some(Original { file, line: token.get_src_line(), name })
    }

    fn resolve(&self, source: &str) -> PathBuf {
        let root = self.map.get_source_root().filter(|root| !root.is_empty());
        let source =
            root.map_or(source.into(), |root| format!("{}/{source}", root.trim_end_matches('/')));
        match source.split_once("://") {
            // A bundler's own scheme, then the project's name, then a path within the project.
            Some((scheme, rest)) if scheme != "file" => {
                tidy(rest.split_once('/').map_or(rest, |(_, path)| path).as_ref())
            }
            _ => tidy(&self.folder.join(path_of(&source))),
        }
    }
}

fn position(token: &Token) -> (u32, u32) {
    (token.get_dst_line(), token.get_dst_col())
}

/// Without `.` and `..`. The file need not exist.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            _ => tidy.push(part),
        }
    }
    tidy
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_files_end_rules_a_map_out_only_if_it_has_the_last_lines_whole() {
        let (file, code) = (tempfile::NamedTempFile::new().unwrap(), "f();\n".repeat(2000));
        let inline = format!("//# sourceMappingURL=data:,{}\n\n", "x".repeat(9000));
        for (end, expected) in [("", true), ("//# sourceMappingURL=a.map", false), (&inline, false)]
        {
            std::fs::write(&file, format!("{code}{end}")).unwrap();
            assert_eq!(super::surely_unmapped(file.path()), expected);
        }
    }
}
