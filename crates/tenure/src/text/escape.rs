//! Text from a heap stays text.

use std::borrow::Cow;

/// Spells out whatever would move the cursor, start an escape sequence or reorder the line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let active =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(active) {
        return text.into();
    }
    let mut safe = String::new();
    for c in text.chars() {
        if active(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe.into()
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
    fn a_shell_takes_a_word_literally() {
        assert_eq!(shell_word("out/a-1"), "out/a-1");
        assert_eq!(shell_word("it's $HOME"), r"'it'\''s $HOME'");
    }
}
