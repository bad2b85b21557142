//! The text of a script. A snapshot has only its beginning, and V8 drops the bytecode of code that
//! has not run lately, so the names in the rest may be nowhere but in the script's file.

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

use percent_encoding::percent_decode_str;
use tenure_heap::Node;

use super::scripts::{Origin, as_path};
use super::tokens;
use crate::redaction::is_one_character;
use crate::v8::snapshot::kinds::{edge, node};
use crate::v8::snapshot::view::View;

/// What a string takes besides its characters, at most.
const MAX_HEADER_BYTES: u64 = 64;
/// V8 has no longer strings.
const MAX_SOURCE_BYTES: u64 = 1 << 29;

/// Calls `visit` with the names in the script's text.
pub fn read(view: View, script: Node, origin: &Origin, visit: &mut dyn FnMut(&str)) {
    let source = view.follow(script, edge::INTERNAL, "source");
    let Some(source) = source.and_then(|source| view.flat(source)) else { return };
    let beginning = view.name(source);
    let outside = view.references(source).map(|one| one.target).filter(|&part| {
        view.kind(part) == node::NATIVE && view.name(part) == "system / ExternalStringData"
    });
    let bytes = outside.chain([source]).map(|part| view.sizes.get(part)).sum();
    let whole = match origin.is_transformed {
        true => text_of(Path::new(as_path(&origin.name)), 0..=MAX_SOURCE_BYTES),
        false => whole_text(&origin.name, &beginning, bytes),
    };
    tokens::each_name(whole.as_deref().unwrap_or(&beginning), &mut |name| {
        if !(origin.is_runtime && is_one_character(name)) {
            visit(name);
        }
    });
}

/// The file's text, if it begins as the snapshot says and would take as many bytes.
fn whole_text(name: &str, beginning: &str, bytes: u64) -> Option<String> {
    let path = match as_path(name) {
        path if path == name => path.to_owned(),
        url => percent_decode_str(url.split(['?', '#']).next()?).decode_utf8().ok()?.into_owned(),
    };
    let lengths = beginning.len() as u64 + 1..=MAX_SOURCE_BYTES.min(bytes.saturating_mul(2));
    let text = text_of(Path::new(&path), lengths)?;
    let units = text.encode_utf16().count() as u64;
    let fits = |width| bytes.checked_sub(units * width).is_some_and(|n| n <= MAX_HEADER_BYTES);
    // The cut may have split a character. Only some loaders drop a byte order mark.
    let beginning = beginning.trim_matches(['\u{feff}', '\u{fffd}', '?']);
    let begins_alike = text.trim_start_matches('\u{feff}').starts_with(beginning);
    (!beginning.is_empty() && begins_alike && (fits(1) || fits(2))).then_some(text)
}

fn text_of(path: &Path, lengths: RangeInclusive<u64>) -> Option<String> {
    let about = Some(path).filter(|path| path.is_absolute())?.metadata().ok()?;
    (about.is_file() && lengths.contains(&about.len())).then_some(())?;
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}
