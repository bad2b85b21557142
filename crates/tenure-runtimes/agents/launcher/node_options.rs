//! Where Node takes its options from, and so how the preload gets in without hiding any of them.
//!
//! The launcher acts on this, and Tenure compiles it too, to tell what became of a process.

const PERMISSION_FLAGS: [&[u8]; 4] = [
    b"--permission",
    b"--permission-audit",
    b"--experimental-permission",
    b"--experimental-policy",
];
const DEFAULT_CONFIG: &[u8] = b"node.config.json";

#[derive(Debug, PartialEq)]
pub enum Route {
    /// In front of the program's own `NODE_OPTIONS`.
    Variable,
    /// Node takes options from a file only while `NODE_OPTIONS` is not set.
    CommandLine,
    /// Under the permission model, Node may end rather than read the preload.
    Closed,
}

enum OptionsFile<'a> {
    Environment(&'a [u8]),
    Config(&'a [u8]),
}

/// `words` has the executable first, and `theirs` is `NODE_OPTIONS` as it would be without us.
/// `read` must leave alone what is not a regular file, since Node has yet to read it.
pub fn route<T: AsRef<[u8]>>(
    words: &[&[u8]],
    theirs: Option<&[u8]>,
    read: impl Fn(&[u8]) -> Option<T>,
) -> Route {
    // Node's own options, and perhaps a few of the script's.
    let own = words.windows(2).take_while(|pair| pair.iter().any(|word| word.starts_with(b"-")));
    let turns_on = |file| match file {
        OptionsFile::Environment(path) => {
            theirs.is_none() && read(path).is_some_and(|text| has_permission_flag(text.as_ref()))
        }
        OptionsFile::Config(path) => read(path).is_some_and(|text| {
            text.as_ref().split(|&byte| byte == b'"').any(|key| key == b"permission")
        }),
    };
    if own.map(|pair| pair[1]).any(is_permission_flag)
        || theirs.is_some_and(has_permission_flag)
        || options_files(words).any(turns_on)
    {
        Route::Closed
    } else if theirs.is_none() && options_files(words).next().is_some() {
        Route::CommandLine
    } else {
        Route::Variable
    }
}

/// What is before and after our part of `NODE_OPTIONS`. `None` if it is all ours.
pub fn without<'a>(options: &'a [u8], ours: &[&[u8]]) -> Option<[&'a [u8]; 2]> {
    let mut splits = (0..options.len()).map(|at| options.split_at(at));
    let found = splits.find_map(|(before, rest)| {
        ours.iter().find_map(|ours| Some([before, rest.strip_prefix(*ours)?]))
    });
    match found {
        Some([b"", b""]) => None,
        Some([b"", after]) => Some([b"", after.strip_prefix(b" ").unwrap_or(after)]),
        found => found.or(Some([options, b""])),
    }
}

/// Splits options as Node splits `NODE_OPTIONS`, and ends each word with a zero.
pub fn unquoted(options: &[u8]) -> impl Iterator<Item = u8> {
    let (mut bytes, mut is_quoted) = (options.iter().copied(), false);
    let next = move || loop {
        match bytes.next()? {
            b'"' => is_quoted = !is_quoted,
            b'\\' if is_quoted => return bytes.next(),
            b' ' if !is_quoted => return Some(0),
            byte => return Some(byte),
        }
    };
    core::iter::from_fn(next).chain([0])
}

/// Node looks for these among the script's arguments too.
fn options_files<'a>(words: &[&'a [u8]]) -> impl Iterator<Item = OptionsFile<'a>> {
    let searched = words.iter().enumerate().skip(1).take_while(|(_, word)| **word != b"--");
    searched.filter_map(|(at, word)| {
        let mut parts = word.splitn(2, |&byte| byte == b'=');
        let (flag, value, next) = (parts.next()?, parts.next(), words.get(at + 1).copied());
        match flag {
            b"--env-file" | b"--env-file-if-exists" => value.or(next).map(OptionsFile::Environment),
            b"--experimental-default-config-file" => Some(OptionsFile::Config(DEFAULT_CONFIG)),
            b"--experimental-config-file" | b"--config-file" => {
                let next = next.filter(|next| next.ends_with(b".json"));
                Some(OptionsFile::Config(value.or(next).unwrap_or(DEFAULT_CONFIG)))
            }
            _ => None,
        }
    })
}

fn is_permission_flag(word: &[u8]) -> bool {
    word.split(|&byte| byte == b'=').next().is_some_and(|flag| PERMISSION_FLAGS.contains(&flag))
}

/// In options, or in a file of variables.
fn has_permission_flag(text: &[u8]) -> bool {
    let lines = text.split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"#"));
    lines.flat_map(|line| line.split(|byte| b" \t\r=\"'`".contains(byte))).any(is_permission_flag)
}
