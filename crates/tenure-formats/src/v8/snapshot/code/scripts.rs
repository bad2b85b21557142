//! Which scripts were loaded as code. One that was compiled from a string may have been made of
//! data, and may have been given any name.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_heap::{Node, Pattern};

use super::is_script;
use crate::v8::snapshot::kinds::{edge, node};
use crate::v8::snapshot::view::View;

const FROM_STRINGS: Pattern = Pattern("|data:*|blob:*|javascript:*|about:*");
/// The program of `node -e` and `node -`.
const COMMAND_LINE: Pattern = Pattern("[eval]|[stdin]");
const SCRIPT_FILES: Pattern = Pattern("*.js|*.mjs|*.cjs|*.jsx|*.ts|*.mts|*.cts|*.tsx|*.vue");

pub struct Origin {
    pub name: String,
    /// It is part of Node, not of the program.
    pub is_runtime: bool,
    /// A loader other than Node's, such as a test runner's, compiled it from the file of that name.
    pub is_transformed: bool,
}

pub struct Scripts {
    /// `None` for one that was compiled from a string.
    all: FxHashMap<Node, Option<Origin>>,
    /// The files that Node's loaders have, whose scripts may have been collected.
    modules: FxHashSet<String>,
}

impl Scripts {
    pub fn find(view: View) -> Self {
        let text = |source, kind, label| {
            Some(view.name(view.flat(view.follow(source, kind, label)?)?).into_owned())
        };
        let files = |kind, class, key| {
            view.named(kind, class).filter_map(move |module| text(module, edge::PROPERTY, key))
        };
        let urls = files(node::OBJECT, "ModuleWrap", "url").filter(|url| url.starts_with("file:"));
        let modules: FxHashSet<_> = files(node::OBJECT, "Module", "filename").chain(urls).collect();

        // Node's `vm` names a script as its caller pleases. A browser names it by where it came from.
        let has = |kind, name| view.named(kind, name).next().is_some();
        let is_node = [node::SYNTHETIC, node::NATIVE].iter().any(|&k| has(k, "Node / Environment"));
        let names_are_real = !is_node || has(node::NATIVE, "HTMLDocument");
        let origin = |script| {
            let name =
                text(script, edge::INTERNAL, "name").unwrap_or_else(|| own_name(view, script));
            let is_runtime = name.starts_with("node:");
            let is_loaded = is_runtime
                || modules.contains(&name)
                || COMMAND_LINE.matches(&name)
                || names_are_real && !FROM_STRINGS.matches(&name);
            let is_transformed = !is_loaded && is_script_file(as_path(&name));
            (is_loaded || is_transformed).then_some(Origin { name, is_runtime, is_transformed })
        };
        let scripts = view.of_kind(node::CODE).filter(|&candidate| is_script(view, candidate));
        Self { all: scripts.map(|script| (script, origin(script))).collect(), modules }
    }

    pub fn loaded(&self) -> impl Iterator<Item = (Node, &Origin)> {
        self.all.iter().filter_map(|(&script, origin)| Some((script, origin.as_ref()?)))
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.loaded().map(|(_, origin)| &origin.name).chain(&self.modules).map(String::as_str)
    }

    /// `holder` is a script, or the debugger's record that stands in front of one.
    pub fn origin(&self, view: View, holder: Node) -> Option<&Origin> {
        let behind = || view.references(holder).find_map(|one| self.all.get(&one.target));
        self.all.get(&holder).or_else(behind)?.as_ref()
    }
}

/// From the script's own node, since the string that it refers to may be a slice or in pieces.
pub fn own_name(view: View, script: Node) -> String {
    view.name(script).trim_start_matches("system / Script / ").to_owned()
}

fn is_script_file(path: &str) -> bool {
    SCRIPT_FILES.matches(path) && Path::new(path).is_absolute() && Path::new(path).is_file()
}

pub fn as_path(name: &str) -> &str {
    name.strip_prefix("file://").unwrap_or(name)
}

/// What may be shown of a script's address, unless the script was compiled from a string.
pub fn loaded_url(name: &str) -> Option<String> {
    (!FROM_STRINGS.matches(name)).then(|| bare_url(name))
}

/// A script's address without its query or password. One that is part of a page has the page's
/// address, whose path may be data too.
pub fn bare_url(name: &str) -> String {
    let name = name.split(['?', '#']).next().unwrap_or(name);
    let Some((scheme, rest)) = name.split_once("://") else { return name.to_owned() };
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let host = authority.rsplit('@').next().unwrap_or(authority);
    let path = if scheme == "file" || SCRIPT_FILES.matches(path) { path } else { "" };
    format!("{scheme}://{host}{path}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_address_loses_what_may_be_data() {
        for (url, left) in [
            ("https://me:s@example.com/a.js?t=s#s", "https://example.com/a.js"),
            ("https://example.com/users/s", "https://example.com"),
            ("file:///app/main?s", "file:///app/main"),
            ("node:fs", "node:fs"),
        ] {
            assert_eq!(super::bare_url(url), left);
        }
    }
}
