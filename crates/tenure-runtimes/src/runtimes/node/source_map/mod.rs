//! A script's source map, and where in the source one of its functions is.

mod sections;
mod text;

use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use oxc_sourcemap::Token;
use percent_encoding::percent_decode_str;
use tenure_system::RootFs;

use sections::{Position, Section};
pub use text::Text;

const COMMENT: &str = "sourceMappingURL=";
const MAX_FILE_BYTES: u64 = 512 << 20;
/// How many of a file's last lines may have the comment.
const LAST_LINES: usize = 3;
/// How far before its parameters a function's name can be, as in `name = async function (`.
const MAX_NAME_DISTANCE: usize = 4;

pub struct Map {
    sections: Vec<Section>,
    /// What its sources are relative to.
    folder: PathBuf,
    root: RootFs,
}

pub struct Original {
    pub file: PathBuf,
    /// From 0.
    pub line: u32,
    pub name: Option<String>,
}

pub fn read(root: &RootFs, file: &Path) -> Option<String> {
    let bytes = root.read(file, MAX_FILE_BYTES)?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Whether the file's end alone shows that it names no map. The program waits while we read.
pub fn surely_unmapped(root: &RootFs, file: &Path) -> bool {
    let end = root
        .with(file, |file| Ok(tenure_system::tail(file, 4096)))
        .ok()
        .flatten()
        .unwrap_or_default();
    let end = String::from_utf8_lossy(&end);
    let lines = end.lines().filter(|line| !line.trim().is_empty());
    lines.count() > LAST_LINES && !end.contains(COMMENT)
}

/// The URL in the comment that ends a generated file.
pub fn url_in(text: &str) -> Option<&str> {
    let lines = text.rsplit(['\n', '\r']).filter(|line| !line.trim().is_empty());
    lines.take(LAST_LINES).find_map(|line| {
        let (before, url) = line.rsplit_once(COMMENT)?;
        let before = before.trim_end().strip_suffix(['#', '@'])?;
        let url = if before.ends_with("/*") { url.split("*/").next()? } else { url };
        url.split_whitespace().next().filter(|_| before.ends_with("//") || before.ends_with("/*"))
    })
}

/// A path, or a `file:` URL as one.
pub fn path_of(url: &str) -> PathBuf {
    url.strip_prefix("file://").map_or(url.into(), |path| path_in(path).into())
}

/// Without the query and the fragment.
fn path_in(url: &str) -> String {
    decoded(url.split(['?', '#']).next().unwrap_or(url))
}

fn decoded(url: &str) -> String {
    percent_decode_str(url).decode_utf8_lossy().into_owned()
}

/// The file that a URL names. Some compilers write a path there and escape nothing, which shows
/// where only that file exists.
fn resolve(root: &RootFs, folder: &Path, url: &str) -> PathBuf {
    let path = url.strip_prefix("file://").unwrap_or(url);
    let (file, literal) = (tidy(&folder.join(path_in(path))), tidy(&folder.join(path)));
    if file != literal && !root.is_file(&file) && root.is_file(&literal) { literal } else { file }
}

impl Map {
    /// Nothing is ever fetched from a network.
    pub fn load(root: &RootFs, url: &str, script: &Path) -> Option<Self> {
        let (text, home) = match url.strip_prefix("data:").and_then(|data| data.split_once(',')) {
            Some((kind, data)) if kind.ends_with(";base64") => {
                let bytes = STANDARD_NO_PAD.decode(path_in(data).trim_end_matches('=')).ok()?;
                (String::from_utf8_lossy(&bytes).into_owned(), script.to_owned())
            }
            Some((_, data)) => (decoded(data), script.to_owned()),
            None => {
                let file = resolve(root, script.parent()?, url);
                (read(root, &file)?, file)
            }
        };
        Some(Self {
            sections: sections::parse(&text)?,
            folder: home.parent()?.to_owned(),
            root: root.clone(),
        })
    }

    /// `generated` lets a shortened name be recognised.
    pub fn find(&self, name: &str, at: Position, generated: Option<&Text>) -> Option<Original> {
        let begun = self.sections.partition_point(|section| section.start <= at);
        let Section { map, tokens, .. } = self.sections[..begun].last()?;
        let after = tokens.partition_point(|&(position, _)| position <= at);
        let on_line = |((line, _), _): &&(Position, Token)| *line == at.0;
        let before = tokens[..after].iter().rev().take_while(on_line);
        let (_, token) = before.clone().next().or(tokens.get(after).filter(on_line))?;
        let name = before.take(MAX_NAME_DISTANCE).find_map(|&((line, column), token)| {
            let is_name = !name.is_empty() && generated?.has(line as usize, column as usize, name);
            map.get_name(token.get_name_id().filter(|_| is_name)?).filter(|name| !name.is_empty())
        });
        let source = map.get_source(token.get_source_id()?).filter(|source| !source.is_empty())?;
        let file = self.file_of(map.get_source_root(), source);
        Some(Original { file, line: token.get_src_line(), name: name.map(String::from) })
    }

    fn file_of(&self, root: Option<&str>, source: &str) -> PathBuf {
        let url = match root.filter(|root| !root.is_empty()) {
            Some(root) => format!("{}/{source}", root.strip_suffix('/').unwrap_or(root)),
            None => source.into(),
        };
        match url.split_once("://") {
            // A bundler's own scheme, then the project's name, then a path within the project.
            Some((scheme, rest)) if scheme != "file" => {
                tidy(path_in(rest.split_once('/').map_or(rest, |(_, path)| path)).as_ref())
            }
            _ => resolve(&self.root, &self.folder, &url),
        }
    }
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
    use serde_json::{Value, json};

    use super::*;

    /// Its first two lines are lines 41 and 42 of `source`.
    fn plain(source: &str) -> Value {
        json!({ "version": 3, "sources": [source], "mappings": "AAyCA;AACA" })
    }

    fn index(sections: &[(Position, Value)]) -> Value {
        let sections = sections.iter().map(
            |((line, column), map)| json!({ "offset": { "line": line, "column": column }, "map": map }),
        );
        json!({ "version": 3, "sections": sections.collect::<Vec<_>>() })
    }

    fn find(map: &Value, at: Position) -> String {
        let map = Map::load(
            &RootFs::default(),
            &format!("data:,{}", map.to_string().replace('%', "%25")),
            "/app/a.js".as_ref(),
        );
        let found = map.unwrap().find("", at, None);
        found.map_or("none".into(), |found| format!("{}:{}", found.file.display(), found.line))
    }

    #[test]
    fn sections_nest_and_their_columns_move_only_their_first_lines() {
        let inner = index(&[((0, 5), plain("b")), ((2, 3), plain("c"))]);
        let map = index(&[((1, 0), plain("a")), ((2, 10), inner), ((5, 8), json!({}))]);
        let found = [(0, 0), (2, 14), (2, 15), (3, 0), (4, 2), (4, 3), (5, 7), (5, 8)]
            .map(|at| find(&map, at));
        assert_eq!(
            found,
            [
                "none",
                "/app/a:42",
                "/app/b:41",
                "/app/b:42",
                "none",
                "/app/c:41",
                "/app/c:42",
                "none"
            ]
        );
    }

    #[test]
    fn sources_are_urls() {
        for (root, source, expected) in [
            ("", "%5Bid%5D%20x.ts?v=1#y", "/app/[id] x.ts:41"),
            ("", "100%.ts", "/app/100%.ts:41"),
            ("../a%20b", "c.ts", "/a b/c.ts:41"),
            ("file:///", "src/%C3%A9.ts", "/src/é.ts:41"),
            ("", "webpack://shop/./%5Bid%5D.ts?1f3c", "[id].ts:41"),
        ] {
            let mut map = plain(source);
            map["sourceRoot"] = root.into();
            assert_eq!(find(&map, (0, 0)), expected);
        }
    }

    #[test]
    fn null_sources_and_unused_fields_spoil_nothing() {
        let map = json!({
            "sources": [null, "b"], "mappings": "AAAA;ACCA", "ignoreList": [7], "x_google_ignoreList": [7],
        });
        assert_eq!([find(&map, (0, 0)), find(&map, (1, 0))], ["none", "/app/b:1"]);
    }

    #[test]
    fn the_comment_has_several_spellings() {
        for end in
            ["//# sourceMappingURL=a\r\n", "//@sourceMappingURL=a", "/*#\tsourceMappingURL=a*/"]
        {
            assert_eq!(url_in(&format!("f();\n{end}")), Some("a"));
        }
        assert_eq!(url_in("f('# sourceMappingURL=a')"), None);
    }

    #[test]
    fn a_files_end_rules_a_map_out_only_if_it_has_the_last_lines_whole() {
        let (file, code) = (tempfile::NamedTempFile::new().unwrap(), "f();\n".repeat(2000));
        let inline = format!("//# sourceMappingURL=data:,{}\n\n", "x".repeat(9000));
        for (end, expected) in [("", true), ("//# sourceMappingURL=a.map", false), (&inline, false)]
        {
            std::fs::write(&file, format!("{code}{end}")).unwrap();
            assert_eq!(surely_unmapped(&RootFs::default(), file.path()), expected);
        }
    }
}
