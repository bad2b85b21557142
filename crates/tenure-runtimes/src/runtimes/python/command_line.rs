//! What a `python` command runs.

/// They install or prepare, and run no program of the user's.
const TOOLS: [&str; 5] = ["pip", "venv", "virtualenv", "ensurepip", "compileall"];

#[derive(Debug, PartialEq)]
pub enum Program<'a> {
    Script(&'a str),
    Module(&'a str),
    /// From `-c` or from standard input. It may hold secrets.
    Text,
    /// One that `multiprocessing` has started for its parent's program.
    Worker,
    /// A tool, one of `multiprocessing`'s helpers, or nothing at all.
    Tool,
}

impl<'a> Program<'a> {
    pub fn of(words: &'a [String]) -> Self {
        let mut words = words.iter().skip(1).map(String::as_str);
        while let Some(word) = words.next() {
            let letters = match word {
                "-" => break,
                "--" => return words.next().map_or(Self::Text, Self::script),
                "--check-hash-based-pycs" => "X",
                _ if word.starts_with("--") => return Self::Tool,
                _ if word.starts_with('-') => &word[1..],
                _ => return Self::script(word),
            };
            // Options may be joined, and so may the last one's value.
            let Some(at) = letters.find(['c', 'm', 'W', 'X', 'V', 'h', '?']) else { continue };
            let mut value =
                || Some(&letters[at + 1..]).filter(|it| !it.is_empty()).or_else(|| words.next());
            match &letters[at..=at] {
                "c" => return value().map_or(Self::Tool, Self::text),
                "m" => {
                    return value()
                        .filter(|it| !TOOLS.contains(it))
                        .map_or(Self::Tool, Self::Module);
                }
                "W" | "X" => _ = value(),
                _ => return Self::Tool,
            }
        }
        Self::Text
    }

    fn script(path: &'a str) -> Self {
        let name = crate::unrecorded::file_name(path);
        let unnumbered = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
        if TOOLS.contains(&unnumbered) { Self::Tool } else { Self::Script(path) }
    }

    fn text(code: &str) -> Self {
        match code.split_once("from multiprocessing.").map(|parts| parts.1) {
            Some(rest) if rest.starts_with("spawn import spawn_main;") => Self::Worker,
            Some(rest) if rest.starts_with("resource_tracker import main;") => Self::Tool,
            Some(rest) if rest.starts_with("forkserver import main;") => Self::Tool,
            _ => Self::Text,
        }
    }
}

#[test]
fn options_may_be_joined_and_end_at_the_program() {
    use Program::*;
    let cases = [
        ("app.py -m secret", Script("app.py")),
        ("-u -X dev -Wignore -- -app.py", Script("-app.py")),
        ("--check-hash-based-pycs never /venv/bin/pytest", Script("/venv/bin/pytest")),
        ("-Ium shop.server secret", Module("shop.server")),
        ("-mpytest -c settings", Module("pytest")),
        ("-Xfrozen_modules=off -c secret", Text),
        ("- app.py", Text),
        ("-V", Tool),
        ("--version", Tool),
        ("-m pip install shop", Tool),
        ("/venv/bin/pip3.14 list", Tool),
    ];
    for (line, expected) in cases {
        let words: Vec<_> =
            ["python"].into_iter().chain(line.split(' ')).map(String::from).collect();
        assert_eq!(Program::of(&words), expected, "{line}");
    }
}
