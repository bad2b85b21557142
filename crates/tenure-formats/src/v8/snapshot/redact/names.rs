//! What each string of a snapshot is used for, and so what becomes of it.

use std::sync::LazyLock;

use regex::Regex;
use tenure_heap::{Bits, Column, Node, Pattern, Workspace};

use crate::redaction::Vocabulary;
use crate::v8::outline::Outline;
use crate::v8::snapshot::classes::bare_element;
use crate::v8::snapshot::columns::Heap;
use crate::v8::snapshot::kinds::{edge, node};
use crate::v8::snapshot::links::weak_map_table;
use crate::v8::traces::read_rows;
use crate::{Input, Result};

/// The name of a class, function, variable, script, or part of the engine.
const NAME: u8 = 1;
const KEY: u8 = 2;
const REPLACED: u8 = 4;
/// The bits from this one up count a key's uses, as far as `SEVERAL`. One object literal makes two.
const ONE_USE: u8 = 8;
const SEVERAL: u8 = 4;

/// The types of node whose name is not their value.
const NAMED: Pattern =
    Pattern("object|native|closure|code|hidden|array|synthetic|object shape|wasm object");

pub struct Uses {
    /// The nodes that lose their name.
    pub masked: Bits,
    of_string: Column<u8>,
    is_ours: bool,
}

impl Uses {
    /// `types` has each node's type, as the file numbers them.
    pub fn new(
        workspace: &Workspace,
        input: &Input,
        outline: &Outline,
        heap: Heap,
        types: &[u32],
    ) -> Result<Self> {
        let header = outline.snapshot_header(input)?;
        let mut uses = Self {
            masked: Bits::new(workspace, types.len())?,
            of_string: Column::new(workspace, heap.strings.count())?,
            is_ours: header.is_ours(),
        };
        let is_named: Vec<_> =
            header.node_types().into_iter().map(|name| NAMED.matches(name)).collect();
        for (source, &kind) in heap.nodes().zip(types) {
            // An empty string gives nothing away, and shows that a concatenation is flat.
            if is_named.get(kind as usize) == Some(&true) || heap.name(source).is_empty() {
                uses.add(heap.columns.names[source.index()], NAME);
            } else {
                uses.masked.insert(source.index());
            }
        }
        heap.nodes().for_each(|source| uses.add_edges(heap, source));
        let (key, fields) = ("trace_function_infos", &header.meta.trace_function_info_fields);
        let functions = read_rows(input, outline, header, key, fields, ["name", "script_name"])?;
        functions.into_iter().flatten().for_each(|string| uses.add(string as u32, NAME));
        Ok(uses)
    }

    fn add(&mut self, string: u32, role: u8) {
        if let Some(cell) = self.of_string.get_mut(string as usize) {
            *cell |= role;
            *cell += ONE_USE * u8::from(role == KEY && *cell / ONE_USE < SEVERAL);
        }
    }

    fn add_edges(&mut self, heap: Heap, source: Node) {
        // The engine's own words, which it has before any program runs.
        if heap.is(source, node::SYNTHETIC, "(Read-only roots)") {
            for (_, word, _) in heap.edges(source) {
                self.add(heap.columns.names[word.index()], NAME);
            }
        }
        let (mut script_name, mut is_script) = (None, false);
        for (row, target, kind) in heap.edges(source).filter(|found| !edge::is_numbered(found.2)) {
            let string = heap.columns.edge_names[row];
            let text = || heap.strings.get(string).unwrap_or_default();
            let is_name = match kind {
                edge::INTERNAL | edge::CONTEXT => true,
                edge::WEAK => !self.is_ours,
                edge::SHORTCUT => source == Node::ROOT || text().starts_with(b"bound_argument_"),
                _ => false,
            };
            self.add(string, if is_name { NAME } else { KEY });
            if kind == edge::INTERNAL && heap.kind(source) == node::OTHER {
                is_script |= text() == b"source";
                script_name = script_name.or((text() == b"name").then_some(target));
            }
        }
        if let Some(name) = script_name.filter(|&name| is_script && heap.kind(name) == node::STRING)
        {
            self.masked.remove(name.index());
            self.add(heap.columns.names[name.index()], NAME);
        }
    }

    /// Decides on each key, and returns how many must go.
    pub fn judge(&mut self, heap: Heap, words: &mut Vocabulary) -> u64 {
        let text = |at| String::from_utf8_lossy(heap.strings.get(at).unwrap_or_default());
        let names = (0..).zip(self.of_string.iter()).filter(|found| *found.1 & NAME != 0);
        names.for_each(|(at, _)| words.note_name(&text(at)));
        let mut count = 0;
        for (at, cell) in (0..).zip(self.of_string.iter_mut()) {
            if *cell & (KEY | NAME) == KEY && !words.keeps(&text(at), *cell / ONE_USE == SEVERAL) {
                words.replace(&text(at));
                *cell = REPLACED;
                count += 1;
            }
        }
        count
    }

    /// What the copy has at this index.
    pub fn text(&self, heap: Heap, at: u32, words: &Vocabulary) -> String {
        let text = || String::from_utf8_lossy(heap.strings.get(at).unwrap_or_default());
        match self.of_string[at as usize] {
            0 => String::new(),
            REPLACED => Vocabulary::stand_in(at.into()),
            uses if uses & NAME == 0 => text().into_owned(),
            _ if self.is_ours => words.lua_class(&text()),
            _ => without_data(&text(), at),
        }
    }
}

/// Some of the names that V8 and browsers make up quote the program's data.
fn without_data(name: &str, serial: u32) -> String {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([0-9]+) / .* @([0-9]+)\) -> value .* @([0-9]+)\) pair in WeakMap").unwrap()
    });
    static URL_SECRETS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)(?:(://)[^/@\s]*@)|(?:(\b(?:data|blob|javascript):)[^:\s].*)").unwrap()
    });
    if name.contains("part of key") || name.contains(" in WeakMap") {
        return match weak_map_table(name.as_bytes()).zip(PAIR.captures(name)) {
            Some((table, pair)) => format!(
                "{} / part of key (* @{}) -> value (* @{}) pair in WeakMap (table @{table})",
                &pair[1], &pair[2], &pair[3]
            ),
            None => format!("WeakMap entry {serial}"),
        };
    }
    if let Some(element) = bare_element(name).filter(|element| element != name) {
        return element;
    }
    if !name.contains(':') {
        return name.to_owned();
    }
    let query = name.find("://").and_then(|url| Some(url + name[url..].find(['?', '#'])?));
    URL_SECRETS.replace_all(&name[..query.unwrap_or(name.len())], "$1$2").into_owned()
}

#[cfg(test)]
mod tests {
    use super::without_data;

    #[test]
    fn names_lose_the_data_that_they_quote() {
        for (name, left) in [
            ("Detached <input value=\"s\">", "Detached <input>"),
            ("Window / https://me:s@example.com/a?t=s#s", "Window / https://example.com/a"),
            ("data:text/javascript,s", "data:"),
            ("node:fs", "node:fs"),
            (
                "1 / part of key (a\ns @3) -> value (s @5) pair in WeakMap (table @7)",
                "WeakMap entry 9",
            ),
        ] {
            assert_eq!(without_data(name, 9), left);
        }
    }
}
