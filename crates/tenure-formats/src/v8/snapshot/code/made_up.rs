//! The names that V8 and its embedders make up for their own objects. Some quote the program's.

use std::borrow::Cow;

use tenure_heap::{NameKind, Node, Pattern};

use super::{ScriptNames, is_script};
use crate::redaction::CodeNames;
use crate::v8::snapshot::classes::bare_element;
use crate::v8::snapshot::kinds::{edge, node};
use crate::v8::snapshot::view::View;

/// An element may have any name, as those of a parsed XML document do.
const ELEMENTS: Pattern = Pattern(
    "a|abbr|address|area|article|aside|audio|b|base|blockquote|body|br|button|canvas|caption|cite|\
     code|col|colgroup|datalist|dd|del|details|dialog|div|dl|dt|em|embed|fieldset|figcaption|figure|\
     footer|form|h1|h2|h3|h4|h5|h6|head|header|hr|html|i|iframe|img|input|ins|kbd|label|legend|li|\
     link|main|map|mark|menu|meta|meter|nav|noscript|object|ol|optgroup|option|output|p|picture|pre|\
     progress|q|s|script|section|select|slot|small|source|span|strong|style|sub|summary|sup|table|\
     tbody|td|template|textarea|tfoot|th|thead|time|title|tr|track|u|ul|video|wbr|\
     svg|g|path|rect|circle|ellipse|line|polyline|polygon|text|tspan|defs|use|symbol|image|mask",
);

/// Where a node's name comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Program(NameKind),
    MadeUp,
    /// It is the node's value, or we do not know what it is.
    Value,
}

pub fn naming(view: View, subject: Node) -> Naming {
    match view.kind(subject) {
        node::OBJECT | node::WASM => Naming::Program(NameKind::Class),
        node::CLOSURE | node::TITLED => Naming::Program(NameKind::Function),
        node::CODE => {
            let name = view.name(subject);
            match () {
                _ if name.starts_with("system / Script") => Naming::MadeUp,
                _ if name.starts_with("system / SharedFunctionInfo") => Naming::MadeUp,
                _ if is_script(view, subject) => Naming::Program(NameKind::File),
                _ if Pattern("system / *|(*)").matches(&name)
                    && !is_function_info(view, subject) =>
                {
                    Naming::MadeUp
                }
                _ => Naming::Program(NameKind::Function),
            }
        }
        node::HIDDEN | node::ARRAY | node::SHAPE | node::NATIVE | node::SYNTHETIC => Naming::MadeUp,
        _ => Naming::Value,
    }
}

/// Whether a node of code is V8's record of a function, which its closures share.
pub fn is_function_info(view: View, code: Node) -> bool {
    let labels = Pattern("name_or_scope_info|instance_class_name|script|script_or_debug_info");
    view.references(code).any(|one| one.kind == edge::INTERNAL && labels.matches(&view.label(one)))
}

/// A built-in function has none.
pub fn script_of(view: View, function: Node) -> Option<Node> {
    let follow = |label| view.follow(function, edge::INTERNAL, label);
    follow("script").or_else(|| follow("script_or_debug_info"))
}

/// Such a label quotes the entry's key and value.
pub fn is_weak_map_entry(label: &str) -> bool {
    label.contains("part of key") || label.contains(" in WeakMap") || label.ends_with("/ WeakMap")
}

pub fn without_data<'a>(names: &ScriptNames, name: &'a str) -> Cow<'a, str> {
    if let Some(element) = bare_element(name) {
        let (state, tag) = element.split_once('<').unwrap_or_default();
        let tag = tag.trim_end_matches('>');
        let is_code = ELEMENTS.matches(tag) || names.is_word(tag);
        return format!("{state}<{}>", if is_code { tag } else { "element" }).into();
    }
    if let Some((what, function)) = name.split_once(" for ").filter(|_| name.starts_with('(')) {
        let is_code = function.strip_suffix(')').is_some_and(|one| names.is_function(one));
        return if is_code { name.into() } else { format!("{what})").into() };
    }
    // `system / NativeContext / https://...`, `Window / https://...`
    let has_owner = Pattern("system /*|Detached system /*|Node /*").matches(name);
    let Some((at, _)) = name.match_indices(" /").nth(usize::from(has_owner)) else {
        return name.into();
    };
    let (head, tail) = (&name[..at], name[at + 2..].trim_start());
    let tail = match head {
        "system / SharedFunctionInfo" => names.is_function(tail).then(|| tail.into()),
        "system / Script" => names.keep(NameKind::File, tail),
        "system / Code" if tail.ends_with(" (builtin)") => Some(tail.into()),
        _ => None,
    };
    tail.map_or(head.into(), |tail| format!("{head} / {tail}").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_the_data_that_they_quote() {
        let mut names = ScriptNames::default();
        names.add_word("save");
        for (name, left) in [
            ("Detached <input value=\"s\">", "Detached <input>"),
            ("<secret>", "<element>"),
            ("Window / https://example.com/s", "Window"),
            ("system / NativeContext / https://s", "system / NativeContext"),
            ("system / Script / data:text/javascript,s", "system / Script"),
            ("system / SharedFunctionInfo / save", "system / SharedFunctionInfo / save"),
            ("(code for save)", "(code for save)"),
            ("(code for secret)", "(code)"),
        ] {
            assert_eq!(without_data(&names, name), left);
        }
    }
}
