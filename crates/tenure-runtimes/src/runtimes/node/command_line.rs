//! What a Node process runs, and whether the preload gets into it.

use crate::unrecorded::{CommandLine, Descendant, NO_ENVIRONMENT, file_name, flag_of};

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
const PERMISSION_FLAGS: [&str; 3] =
    ["--permission", "--experimental-permission", "--experimental-policy"];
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
    let inherited = environment.get("NODE_OPTIONS");
    // Node's own options, and perhaps a few of the script's. The agents read them the same way.
    let own = process.words.windows(2).take_while(|pair| pair.iter().any(|w| w.starts_with('-')));
    let mut flags = own.map(|pair| &*pair[1]).chain(inherited.unwrap_or("").split(' '));
    if flags.clone().any(|flag| PERMISSION_FLAGS.contains(&flag_of(flag))) {
        return Err(PERMISSION.into());
    }
    let has_file = inherited.is_none() && flags.any(|flag| flag.starts_with("--env-file"));
    let is_added = environment.is_for_launcher("TENURE_NODE_OPTIONS") && !has_file;
    (environment.is_ours("NODE_OPTIONS") || is_added).then_some(()).ok_or(NO_ENVIRONMENT.into())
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
