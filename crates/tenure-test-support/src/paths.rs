//! Where the repository, the build and the installed tools are.

use std::env;
use std::path::{Path, PathBuf};

pub fn in_repository(path: &str) -> String {
    format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))
}

/// Where Cargo leaves the tests, and the libraries that they depend on.
pub fn libraries() -> PathBuf {
    env::current_exe().unwrap().parent().unwrap().into()
}

/// The `tenure` command, which Cargo builds for the tests of its package.
pub fn binary() -> String {
    libraries().with_file_name("tenure").display().to_string()
}

/// The path of something that `scripts/test` installed.
pub fn tool(path: &str) -> String {
    format!("{}/{path}", env::var("TENURE_TOOLS").expect("run by scripts/test"))
}

/// In order, with hidden ones too. A folder that does not exist has none.
pub fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|e| e.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
