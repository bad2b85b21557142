//! What a Node process runs, and whether the preload gets into it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::node_options::{self, Route};
use crate::unrecorded::{CommandLine, Descendant, NO_ENVIRONMENT, file_name};

const PACKAGE_MANAGERS: [&str; 7] = ["npm", "npx", "pnpm", "pnpx", "yarn", "yarnpkg", "corepack"];
const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];
/// With any of these, Node runs no program, or leaves that to a child.
const WITHOUT_PROGRAM: [&str; 11] = [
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
pub const EVALUATE: [&str; 5] = ["-e", "--eval", "-p", "--print", "-pe"];
/// Those whose value may be a file.
pub const OPTIONS_WITH_VALUES: &[&str] = &[
    "-r",
    "--require",
    "--import",
    "--loader",
    "--experimental-loader",
    "--env-file",
    "--env-file-if-exists",
];
pub const PERMISSION: &str = "Node's permission model shuts out every profiler";

pub fn program(command: &CommandLine) -> Option<String> {
    let is_isolated = !command.options.iter().any(|option| option.ends_with("isolation=none"));
    // A title replaces the whole command line, as npm's does.
    let title = command.words[0].split(' ').next();
    let is_tool = [command.first(), title].into_iter().flatten().any(is_package_manager);
    let runs = !is_tool && (!command.has(&WITHOUT_PROGRAM) || !is_isolated);
    runs.then(|| command.script(command.first().filter(|_| !command.has(&EVALUATE))))
}

pub fn check_preload(process: &Descendant) -> Result<(), String> {
    let environment = process.environment()?;
    let ours = ["TENURE_NODE_ADDED", "TENURE_NODE_OPTIONS"].map(|name| environment.get(name));
    let ours: Vec<_> = ours.into_iter().flatten().map(str::as_bytes).collect();
    let options = environment.get("NODE_OPTIONS").map(str::as_bytes);
    let theirs = options.and_then(|all| node_options::without(all, &ours)).map(|own| own.concat());
    let words: Vec<_> = process.words.iter().map(String::as_bytes).collect();
    if route(&words, theirs.as_deref(), &process.process.file("cwd")) == Route::Closed {
        return Err(PERMISSION.into());
    }
    let is_loaded = environment.is_ours("NODE_OPTIONS")
        || environment.is_for_launcher("TENURE_NODE_ADDED")
        || process.has_our_option()?;
    is_loaded.then_some(()).ok_or(NO_ENVIRONMENT.into())
}

/// For a process that works in `directory`.
pub fn route(words: &[&[u8]], theirs: Option<&[u8]>, directory: &Path) -> Route {
    node_options::route(words, theirs, |path| {
        let path = directory.join(OsStr::from_bytes(path));
        path.is_file().then(|| std::fs::read(path).ok())?
    })
}

pub fn is_script(word: &str) -> bool {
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
