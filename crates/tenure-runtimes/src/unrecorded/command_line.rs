//! A runtime's command line, taken apart.

use std::path::Path;

use tenure_system::RootFs;

use crate::runtime::About;

pub struct CommandLine<'a> {
    /// Never empty.
    pub words: &'a [String],
    pub options: &'a [String],
    /// The words from the first that is neither an option nor the value of one.
    pub operands: &'a [String],
    about: About,
    directory: &'a Path,
    root: RootFs,
}

impl<'a> CommandLine<'a> {
    pub fn new(about: About, words: &'a [String], directory: &'a Path) -> Self {
        let (options, operands) = split(&words[1..], &about);
        Self { words, options, operands, about, directory, root: RootFs::default() }
    }

    /// Its files are looked for there.
    pub fn within(self, root: RootFs) -> Self {
        Self { root, ..self }
    }

    pub fn has(&self, flags: &[&str]) -> bool {
        self.options.iter().any(|option| flags.contains(&flag_of(option)))
    }

    pub fn first(&self) -> Option<&str> {
        self.operands.first().map(String::as_str)
    }

    /// The operand after a subcommand and its options.
    pub fn second(&self) -> Option<&str> {
        split(self.operands.get(1..)?, &self.about).1.first().map(String::as_str)
    }

    /// Its name if the word is a file, with or without the extension. Otherwise the runtime's.
    pub fn script(&self, word: Option<&str>) -> String {
        let extension = self.about.scripts.first().map_or("", |script| script.0[0]);
        let is_file = |word: &str| self.root.is_file(&self.directory.join(word));
        let word = word.filter(|word| is_file(word) || is_file(&format!("{word}.{extension}")));
        word.map_or(self.about.executables[0], file_name).into()
    }
}

fn split<'a>(words: &'a [String], about: &About) -> (&'a [String], &'a [String]) {
    let mut at = 0;
    while let Some(option) = words.get(at).filter(|word| word.starts_with(['-', '@'])) {
        at += if about.options_with_values.contains(&option.as_str()) { 2 } else { 1 };
    }
    words.split_at(at.min(words.len()))
}

fn flag_of(option: &str) -> &str {
    option.split('=').next().unwrap_or(option)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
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
            let program = crate::runtimes::of_executable(&words[0]).and_then(|runtime| {
                runtime.program(&CommandLine::new(runtime.about(), &words, directory.path()))
            });
            assert_eq!(program.as_deref(), expected, "{line}");
        }
    }
}
