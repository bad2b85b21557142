//! A JVM's options, from all the places in which it finds them.

use std::path::Path;

use tenure_system::RootFs;

use super::Jvm;
use crate::runtime::Runtime;
use crate::unrecorded::CommandLine;

const MAX_FILE_BYTES: u64 = 64 << 20;

/// In the order in which the JVM reads them, so that the last of two decides.
pub struct Options {
    all: Vec<String>,
    /// False if a file of options could not be read.
    pub is_complete: bool,
}

impl Options {
    /// `words` is the whole command line, and `variable` reads its environment.
    pub fn of(words: &[String], variable: impl Fn(&str) -> Option<String>, folder: &Path) -> Self {
        Self::within(&RootFs::default(), words, variable, folder)
    }

    pub fn within(
        root: &RootFs,
        words: &[String],
        variable: impl Fn(&str) -> Option<String>,
        folder: &Path,
    ) -> Self {
        let mut is_complete = true;
        let mut read = |file: &str| {
            let text = root.read(&folder.join(file), MAX_FILE_BYTES);
            is_complete &= text.is_some();
            split(&String::from_utf8_lossy(&text.unwrap_or_default()))
        };
        let from = |name| split(&variable(name).unwrap_or_default());

        let mut line = vec!["java".to_owned()];
        for word in from("JDK_JAVA_OPTIONS").iter().chain(words.iter().skip(1)) {
            let is_programs = || !CommandLine::new(Jvm.about(), &line, folder).operands.is_empty();
            match word.strip_prefix('@') {
                Some(_) if is_programs() => break,
                Some(file) => line.extend(read(file)),
                None => line.push(word.clone()),
            }
        }
        let given = CommandLine::new(Jvm.about(), &line, folder).options.to_vec();

        let (mut flags, mut all) = (Vec::new(), Vec::new());
        for option in [from("JAVA_TOOL_OPTIONS"), given, from("_JAVA_OPTIONS")].concat() {
            all.extend(option.strip_prefix("-XX:VMOptionsFile=").map_or(vec![], &mut read));
            all.push(option);
        }
        for file in all.iter().filter_map(|option| option.strip_prefix("-XX:Flags=")) {
            flags.extend(read(file).iter().map(|flag| format!("-XX:{flag}")));
        }
        Self { all: [flags, all].concat(), is_complete }
    }

    /// Whether `-XX:+NAME` is in force.
    pub fn is_on(&self, name: &str) -> bool {
        let mut signs = self.all.iter().filter_map(|option| option.strip_suffix(name));
        signs.rfind(|sign| matches!(*sign, "-XX:+" | "-XX:-")) == Some("-XX:+")
    }

    /// What follows `prefix` in the last option that has it, unless that is nothing.
    pub fn value(&self, prefix: &str) -> Option<&str> {
        let last = self.all.iter().rev().find_map(|option| option.strip_prefix(prefix));
        last.filter(|value| !value.is_empty())
    }
}

/// Splits at white space outside quotes, and leaves out comments.
fn split(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None, '"' | '\'') => quote = Some(character),
            (None, '#') if word.is_empty() => _ = characters.find(|&end| end == '\n'),
            (None, _) if character.is_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.into_iter().chain([word]).filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_come_from_files_and_variables_and_end_at_the_program() {
        let folder = tempfile::tempdir().unwrap();
        let files = [
            ("args", "# -XX:+Comment\n-cp 'a b' \"-XX:Path=c d\" -XX:VMOptionsFile=vm Main"),
            ("vm", "-XX:+InFile -XX:Flags=flags -XX:-Undone"),
            ("flags", "+Flag +Undone"),
        ];
        files
            .iter()
            .for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        let words = ["java", "@args", "-XX:+Argument", "@secret"].map(String::from);
        let variable = |name: &str| Some(format!("-XX:+{name}"));
        let options = Options::of(&words, variable, folder.path());
        for name in ["InFile", "Flag", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
            assert!(options.is_on(name), "{name}");
        }
        assert!(!["Comment", "Undone", "Argument"].iter().any(|name| options.is_on(name)));
        assert!(options.is_complete && options.value("-XX:Path=") == Some("c d"));
        assert!(
            !Options::of(&["java".into(), "@gone".into()], variable, folder.path()).is_complete
        );
    }
}
