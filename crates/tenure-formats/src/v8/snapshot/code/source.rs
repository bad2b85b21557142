//! The text of a script. A snapshot has only its beginning, and V8 drops the bytecode of code that
//! has not run lately, so the names in the rest may be nowhere but in the script's file.

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

use percent_encoding::percent_decode_str;
use tenure_heap::{Node, Sizes};

use super::scripts::{Origin, as_path};
use crate::v8::snapshot::kinds::{edge, node};
use crate::v8::snapshot::view::View;

/// What a string takes besides its characters, at most.
const MAX_HEADER_BYTES: u64 = 64;
/// V8 has no longer strings.
const MAX_SOURCE_BYTES: u64 = 1 << 29;

pub fn read(view: View, sizes: &Sizes, script: Node, origin: &Origin) -> Option<String> {
    let source = view.flat(view.follow(script, edge::INTERNAL, "source")?)?;
    let beginning = view.name(source);
    let parts = view.references(source).map(|one| one.target);
    let outside = parts.filter(|&part| view.is(part, node::NATIVE, "system / ExternalStringData"));
    let bytes = outside.chain([source]).map(|part| sizes.get(part)).sum();
    let whole = match origin.is_transformed {
        true => text_of(Path::new(as_path(&origin.name)), 0..=MAX_SOURCE_BYTES),
        false => whole_text(&origin.name, &beginning, bytes),
    };
    whole.or_else(|| Some(beginning.into_owned()))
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
