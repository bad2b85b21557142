//! A script's text, by which to check where V8 says that a function is.

use super::super::messages::Function;

/// A file, with columns counted as V8 counts them.
pub struct Text(Vec<Vec<u16>>);

impl Text {
    pub fn new(text: &str) -> Self {
        let lines =
            text.split("\r\n").flat_map(|part| part.split(['\n', '\r', '\u{2028}', '\u{2029}']));
        Self(lines.map(|line| line.encode_utf16().collect()).collect())
    }

    pub(super) fn has(&self, line: usize, column: usize, word: &str) -> bool {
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
