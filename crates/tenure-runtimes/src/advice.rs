//! Help and advice that name runtimes, made from their list.

use crate::runtime::{About, Feature};
use crate::runtimes::ALL;

/// An option's help, after the runtimes that it is for.
pub fn option_help(feature: Feature, help: &str) -> String {
    format!("{}: {help}", list(with(feature, true).map(|about| about.name), "and"))
}

/// For the command that `record` takes.
pub fn command_help() -> String {
    let scripts = recordable().flat_map(|about| about.scripts).flat_map(|script| script.0);
    let scripts = Vec::from_iter(scripts.map(|extension| format!(".{extension}"))).join(" ");
    let direct =
        Vec::from_iter(with(Feature::Inherited, false).map(|it| it.executables[0])).join(", ");
    let inherited = list(with(Feature::Inherited, true).map(|about| about.noun), "or");
    format!(
        "A script ({scripts}) and its arguments; or `--` and a command: {direct}, or anything that \
         starts {inherited}"
    )
}

pub fn what_to_give() -> String {
    let scripts = recordable().flat_map(|about| about.scripts);
    let scripts = list(scripts.map(|script| format!(".{}", script.0[0])), "or");
    format!("Give a {scripts} file, or `--` and a command")
}

pub fn what_works() -> String {
    let all =
        list(recordable().filter_map(|it| Some(format!("{} {}", it.name, it.versions?))), "and");
    let direct =
        list(with(Feature::Inherited, false).map(|it| format!("`{}`", it.executables[0])), "and");
    let inherited = list(with(Feature::Inherited, true).map(|about| about.name), "and");
    format!(
        "Tenure records {all}. Start {direct} directly. {inherited} may be started by a script or \
         another tool, if it passes its environment on"
    )
}

pub fn not_attachable() -> String {
    let attachable = list(with(Feature::Attach, true).map(|about| about.noun), "nor");
    let others = list(with(Feature::Attach, false).map(|about| about.name), "and");
    format!("it is neither {attachable}. Start {others} programs with `tenure record`")
}

fn recordable() -> impl Iterator<Item = About> {
    ALL.iter().map(|runtime| runtime.about()).filter(|about| about.versions.is_some())
}

fn with(feature: Feature, has: bool) -> impl Iterator<Item = About> {
    recordable().filter(move |about| about.features.contains(&feature) == has)
}

/// As in `a, b and c`.
fn list(items: impl Iterator<Item = impl Into<String>>, conjunction: &str) -> String {
    let mut items: Vec<String> = items.map(Into::into).collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} {conjunction} {last}", items.join(", ")) }
}
