//! Which runtime a process is, and which program it runs.

use std::path::Path;

use tenure_system::Process;

use crate::jvm::Program;

const PACKAGE_MANAGERS: [&str; 7] = ["npm", "npx", "pnpm", "pnpx", "yarn", "yarnpkg", "corepack"];
const SCRIPT_EXTENSIONS: [&str; 9] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "dart"];
/// With any of these, Node runs no program, or leaves that to a child.
const NODE_WITHOUT_PROGRAM: [&str; 11] = [
    "-v",
    "--version",
    "-h",
    "--help",
    "--v8-options",
    "-c",
    "--check",
    "--run",
    "--test",
    "--watch",
    "--watch-path",
];
const EVALUATE: [&str; 5] = ["-e", "--eval", "-p", "--print", "-pe"];
/// Options whose value is the next word, and may be a file.
const NODE_VALUES: [&str; 7] = [
    "-r",
    "--require",
    "--import",
    "--loader",
    "--experimental-loader",
    "--env-file",
    "--env-file-if-exists",
];
const JAVA_VALUES: [&str; 13] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--add-opens",
    "--add-exports",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
    "--source",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Runtime {
    Node,
    Java,
    Dart,
    Lua,
    Bun,
    Deno,
}

pub struct CommandLine {
    pub runtime: Runtime,
    /// Never empty.
    pub words: Vec<String>,
}

impl Runtime {
    /// By an executable's name, which may end in a version, as `lua5.4` does.
    fn of(executable: &str) -> Option<Self> {
        let name = file_name(executable).trim_end_matches(" (deleted)").trim_end_matches(".exe");
        Some(match name.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c)) {
            "node" | "nodejs" => Self::Node,
            "java" => Self::Java,
            "dart" | "dartvm" | "dartaotruntime" => Self::Dart,
            "lua" | "luajit" => Self::Lua,
            "bun" => Self::Bun,
            "deno" => Self::Deno,
            _ => return None,
        })
    }
}

impl CommandLine {
    /// `None` unless it is a runtime.
    pub fn of(process: &Process, executable: &Path) -> Option<Self> {
        let runtime = Runtime::of(&executable.to_string_lossy())?;
        Some(Self { runtime, words: process.strings("cmdline").filter(|words| !words.is_empty())? })
    }

    /// The script or main class, or the runtime's name if the program has none. `None` if it runs no
    /// program, or a tool that we leave out. No other word is given away: it might be a secret.
    pub fn program(&self, directory: &Path) -> Option<String> {
        let unnamed = || format!("{:?}", self.runtime).to_lowercase();
        let is_file = |word: &str| directory.join(word).is_file();
        let script = |word: Option<&str>| {
            let word = word.filter(|word| is_file(word) || is_file(&format!("{word}.js")));
            Some(word.map_or_else(unnamed, |word| file_name(word).into()))
        };
        let values: &[&str] = match self.runtime {
            Runtime::Java => &JAVA_VALUES,
            Runtime::Lua => &["-e", "-l"],
            _ => &NODE_VALUES,
        };
        let (options, operands) = split(&self.words[1..], values);
        let has = |flags: &[&str]| options.iter().any(|option| flags.contains(&flag_of(option)));
        let first = operands.first().map(String::as_str);
        match self.runtime {
            Runtime::Node => {
                let is_isolated = !options.iter().any(|option| option.ends_with("isolation=none"));
                // A title replaces the whole command line, as npm's does.
                let title = self.words[0].split(' ').next();
                let is_tool = [first, title].into_iter().flatten().any(is_package_manager);
                let runs = !is_tool && (!has(&NODE_WITHOUT_PROGRAM) || !is_isolated);
                script(first.filter(|_| !has(&EVALUATE))).filter(|_| runs)
            }
            Runtime::Java if has(&["-version", "--version"]) => None,
            Runtime::Java => {
                let module = options.iter().find_map(|option| option.strip_prefix("--module="));
                let program = Program::of(&module.map_or_else(|| operands.join(" "), Into::into));
                // The main class may be in a file of arguments, and what follows the program's own.
                match options.iter().any(|option| option.starts_with('@')) {
                    true if first.is_none() || program.check().is_ok() => Some(unnamed()),
                    _ => program.check().ok().map(|()| program.file_name().into()),
                }
            }
            Runtime::Lua if has(&["-v"]) && first.is_none() && !has(&["-e", "-i"]) => None,
            Runtime::Lua => script(first),
            Runtime::Dart | Runtime::Bun | Runtime::Deno => match first {
                _ if has(&EVALUATE) => Some(unnamed()),
                Some("test" | "bench" | "eval") => Some(unnamed()),
                Some("run" | "serve") => {
                    let word = split(&operands[1..], values).1.first()?;
                    // Bun also runs a package's scripts, as npm does.
                    script(Some(word)).filter(|_| self.runtime != Runtime::Bun || is_script(word))
                }
                // Dart's compiler and other tools are snapshots in its own folder.
                Some(word) if word.contains("/bin/snapshots/") => None,
                Some(word) if is_script(word) || word.contains('/') => script(first),
                _ => None,
            },
        }
    }

    /// Node's own options, and perhaps a few of the script's. The agents read them the same way.
    pub fn node_flags(&self) -> impl Iterator<Item = &str> {
        let pairs = self.words.windows(2);
        pairs.take_while(|pair| pair.iter().any(|word| word.starts_with('-'))).map(|pair| &*pair[1])
    }
}

/// The options, and the words from the first that is neither an option nor the value of one.
fn split<'a>(words: &'a [String], values: &[&str]) -> (&'a [String], &'a [String]) {
    let mut at = 0;
    while let Some(option) = words.get(at).filter(|word| word.starts_with(['-', '@'])) {
        at += if values.contains(&option.as_str()) { 2 } else { 1 };
    }
    words.split_at(at.min(words.len()))
}

fn flag_of(option: &str) -> &str {
    option.split('=').next().unwrap_or(option)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_script(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(_, extension)| SCRIPT_EXTENSIONS.contains(&extension))
}

/// As in `npm`, `npm-cli.js` and `yarn-4.1.0.cjs`.
fn is_package_manager(path: &str) -> bool {
    let name = file_name(path);
    let stem = name.rsplit_once('.').filter(|_| is_script(name)).map_or(name, |(stem, _)| stem);
    let (tool, part) = stem.split_once('-').unwrap_or((stem, "cli"));
    PACKAGE_MANAGERS.contains(&tool)
        && (matches!(part, "cli" | "prefix") || part.starts_with(|c: char| c.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_named_by_its_script_alone_and_a_tool_not_at_all() {
        let directory = tempfile::tempdir().unwrap();
        for file in ["app.js", "hook.js", "app.lua", "app.dart", "npm-audit.js"] {
            std::fs::write(directory.path().join(file), "").unwrap();
        }
        let cases = [
            ("node -r ./hook.js --inspect ./app.js --version secret", Some("app.js")),
            ("node-22 app secret", Some("app")),
            ("node npm-audit.js", Some("npm-audit.js")),
            ("node --title secret app.js", Some("node")),
            ("node -e app.js", Some("node")),
            ("node --test --test-isolation=none", Some("node")),
            ("node --version", None),
            ("node --test app.js", None),
            ("node --watch-path=src app.js", None),
            ("node /lib/npm/bin/npm-cli.js test", None),
            ("node .yarn/releases/yarn-4.1.0.cjs", None),
            ("java -Dkey=secret -cp lib com.shop.Server secret", Some("com.shop.Server")),
            ("java -Xmx1g -jar /srv/shop.jar secret", Some("shop.jar")),
            ("java -m shop/com.shop.Server", Some("com.shop.Server")),
            ("java @options secret", Some("java")),
            ("java -version", None),
            (
                "java -classpath boot.jar org.codehaus.plexus.classworlds.launcher.Launcher test",
                None,
            ),
            ("java @path org.gradle.launcher.daemon.bootstrap.GradleDaemon", None),
            ("lua5.4 -l json app.lua secret", Some("app.lua")),
            ("lua -e secret", Some("lua")),
            ("luajit -v", None),
            ("dart --enable-asserts run app.dart secret", Some("app.dart")),
            ("dart run test", Some("dart")),
            ("dart compile exe app.dart", None),
            ("dartaotruntime /sdk/bin/snapshots/frontend_server_aot.dart.snapshot", None),
            ("bun app.js", Some("app.js")),
            ("bun test", Some("bun")),
            ("bun run build", None),
            ("bun install", None),
            ("deno run -A app.js", Some("app.js")),
            ("deno fmt app.js", None),
            ("javac App.java", None),
            ("luac app.lua", None),
            ("sh app.js", None),
        ];
        for (line, expected) in cases {
            let words: Vec<_> = line.split(' ').map(String::from).collect();
            let command = Runtime::of(&words[0]).map(|runtime| CommandLine { runtime, words });
            let program = command.and_then(|command| command.program(directory.path()));
            assert_eq!(program.as_deref(), expected, "{line}");
        }
    }
}
