//! Text from a heap stays text.

use std::borrow::Cow;
use std::io::{self, Write};

/// Whether it would move the cursor, start an escape sequence or reorder the line.
fn active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out the characters that a terminal would act on.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(active) {
        return text.into();
    }
    let mut safe = String::new();
    for c in text.chars() {
        if active(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe.into()
}

/// JSON that is safe on a terminal. The standard has only the first 32 such characters escaped.
pub struct InertJson;

impl serde_json::ser::Formatter for InertJson {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        while let Some((at, c)) = text.char_indices().find(|&(_, c)| active(c)) {
            write!(out, "{}\\u{:04x}", &text[..at], u32::from(c))?;
            text = &text[at + c.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}

/// A word that can be pasted into a shell.
pub fn shell_word(word: &str) -> String {
    let plain = word.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if plain { word.into() } else { format!("'{}'", printable(word).replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelt_out() {
        assert_eq!(printable("é\x1b[2J\n\u{9b}\u{202e}"), r"é\u{1b}[2J\n\u{9b}\u{202e}");
    }

    #[test]
    fn json_spells_them_out_too() {
        let mut json = serde_json::Serializer::with_formatter(Vec::new(), InertJson);
        serde::Serialize::serialize("é\x1b\x7f\u{9b}2J\u{202e}.", &mut json).unwrap();
        assert_eq!(json.into_inner(), r#""é\u001b\u007f\u009b2J\u202e.""#.as_bytes());
    }

    #[test]
    fn a_shell_takes_a_word_literally() {
        assert_eq!(shell_word("out/a-1"), "out/a-1");
        assert_eq!(shell_word("it's $HOME"), r"'it'\''s $HOME'");
    }
}
