//! The runtimes. A new one is a folder, and its name twice in this file.

pub mod dart;
mod jvm;
mod lua;
pub mod node;
#[cfg(target_os = "linux")]
mod python;
mod unsupported;
mod work;

use crate::runtime::Runtime;

/// Messages name them in this order. A process that has two in it is attached to as the later.
pub const ALL: &[&dyn Runtime] = &[
    &lua::Lua,
    &node::Node,
    &jvm::Jvm,
    &dart::Dart,
    #[cfg(target_os = "linux")]
    &python::Python,
    &unsupported::BUN,
    &unsupported::DENO,
];

/// By an executable's file name, which may end in a version, as `lua5.4` does.
pub fn of_executable(name: &str) -> Option<&'static dyn Runtime> {
    let name = name.trim_end_matches(" (deleted)").trim_end_matches(".exe");
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
    ALL.iter().copied().find(|runtime| runtime.about().executables.contains(&name))
}
