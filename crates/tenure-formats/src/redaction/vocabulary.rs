//! Tells the names that a programmer wrote from data that is used as keys.
//!
//! JavaScript and Lua store both alike, so a name is kept only on evidence, and in doubt it goes.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_heap::{
    Bits, Census, EdgeKind, Graph, NameKind, Node, OURS, Pattern, Place, Retention, Workspace,
};

use crate::Result;

/// It is a constant of some function.
const IN_CODE: u8 = 1;
/// The program also holds it as a value.
const IS_VALUE: u8 = 2;
/// It leads to a few kilobytes, or several objects have it.
const MATTERS: u8 = 4;
/// It leads to a good part of the heap.
const IS_LARGE: u8 = 8;
/// It is in the name of a class of plain objects, and in that of one with many members.
const IN_SHAPE: u8 = 16;
const IN_COMMON_SHAPE: u8 = 32;
/// A function, class or variable has it, so it stays in the file anyway.
const IS_NAME: u8 = 64;

const MANY: u64 = 10;
const LONGEST: usize = 40;
const LONGEST_WORD: usize = 16;

/// What the runtimes and our recorder call things, and `leaks` goes by.
const RESERVED: Pattern = Pattern(
    "__proto__|_events|_idleNext|_idlePrev|<symbol kEvents>|(main module)|mainModule|children|\
     exports|next|[true]|[false]|[table]|[function]|[userdata]|[thread]|<more>|<bytes>|referent|\
     key|metatable|code|prototype|upvalue|open upvalue|value|user value|stack|running function|\
     reserved word|<symbol>|<symbol Symbol.*>",
);

pub struct Vocabulary {
    /// Only for texts that are spelt like names.
    facts: FxHashMap<String, u8>,
    /// Whether the dump shows any function's constants.
    has_code: bool,
    all_keys: bool,
    replaced: FxHashSet<String>,
}

impl Vocabulary {
    pub fn new(workspace: &Workspace, graph: &Graph, all_keys: bool) -> Result<Self> {
        let (facts, replaced) = Default::default();
        let mut words = Self { facts, has_code: false, all_keys, replaced };
        if all_keys {
            return Ok(words);
        }
        let (constants, values) = (constants(workspace, graph)?, values(workspace, graph)?);
        let wanted = |node: Node| constants.contains(node.index()) || values.contains(node.index());
        graph.details.strings(workspace, graph, &wanted, &mut |string| {
            let fact = |set: &Bits, fact| if set.contains(string.node.index()) { fact } else { 0 };
            words.has_code |= constants.contains(string.node.index());
            words.note(string.text, fact(&constants, IN_CODE) | fact(&values, IS_VALUE));
        })?;
        let census = Census::of(graph, graph.nodes());
        for (class, total) in census.classes.iter().zip(&census.totals) {
            let facts = IN_SHAPE | if total.count >= MANY { IN_COMMON_SHAPE } else { 0 };
            class.shape.iter().for_each(|key| words.note(core(key), facts));
        }
        words.weigh(workspace, graph)?;
        Ok(words)
    }

    fn weigh(&mut self, workspace: &Workspace, graph: &Graph) -> Result<()> {
        let tree = Retention::new(workspace, graph)?.tree;
        for (least, fact) in [(2048, MATTERS), (tree.retained(Place::ROOT) / 200, IS_LARGE)] {
            let mut heavy = Bits::new(workspace, graph.node_count())?;
            for place in tree.descendants(Place::ROOT).filter(|&at| tree.retained(at) >= least) {
                heavy.insert(tree.node(place).index());
            }
            // A long list has a heavy edge for each link, all with one name.
            let (mut alike, mut edges) = (FxHashMap::<_, u32>::default(), Vec::new());
            for source in graph.nodes() {
                for (edge, target, link) in graph.edges.leaving(source) {
                    if link.kind() == EdgeKind::Field && heavy.contains(target.index()) {
                        let pair = [source, target].map(|node| graph.class_of[node.index()]);
                        let count = alike.entry(pair).or_default();
                        *count += 1;
                        edges.extend((*count <= 2000).then_some((source, edge)));
                    }
                }
            }
            for label in graph.details.labels(graph, &edges)? {
                self.note(core(&graph.details.spell(label)), fact);
            }
        }
        Ok(())
    }

    fn note(&mut self, text: &str, facts: u8) {
        match self.facts.get_mut(text) {
            Some(known) => *known |= facts,
            None if is_spelt_like_a_name(text) => _ = self.facts.insert(text.to_owned(), facts),
            None => {}
        }
    }

    pub fn note_name(&mut self, name: &str) {
        self.note(core(name), IS_NAME);
    }

    /// Whether a key may stay. `is_repeated` says that several objects have it.
    pub fn keeps(&self, key: &str, is_repeated: bool) -> bool {
        if key == OURS || RESERVED.matches(key) {
            return true;
        }
        let facts = self.facts.get(core(key)).copied().unwrap_or(0);
        let has = |fact| facts & fact != 0;
        let (in_code, is_value) = (has(IN_CODE) || !self.has_code && has(IS_LARGE), has(IS_VALUE));
        match core(key).contains(char::is_lowercase) {
            _ if has(IS_NAME) => true,
            false => in_code && has(IS_LARGE) && !is_value,
            true if is_value => has(IN_CODE) && has(IS_LARGE | IN_SHAPE),
            true => in_code && (is_repeated || has(MATTERS | IS_LARGE)) || has(IN_COMMON_SHAPE),
        }
    }

    /// Notes that a key has gone, so that no class is named after it.
    pub fn replace(&mut self, key: &str) {
        if key.len() <= LONGEST && key.chars().all(|c| c.is_alphanumeric() || "_.".contains(c)) {
            self.replaced.insert(key.to_owned());
        }
    }

    /// What takes a key's place. `serial` keeps it apart from others.
    pub fn stand_in(serial: u64) -> String {
        format!("key#{serial}")
    }

    /// Our recorder names a Lua class `label@place`, where the label may be a table's key or its
    /// first fields, and the place the beginning of a chunk's source. Call this after `replace`.
    pub fn lua_class(&self, name: &str) -> String {
        let at = name.find("@[string").or_else(|| name.rfind('@'));
        let (label, place) = name.split_at(at.unwrap_or(0));
        let place = match (place.find("[string \""), place.rfind("\"]")) {
            (Some(start), Some(end)) => format!("{}[string]{}", &place[..start], &place[end + 2..]),
            _ => place.to_owned(),
        };
        let is_word = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
        let is_plain = |word: &str| {
            !self.all_keys && is_spelt_like_a_name(word) && word.contains(char::is_lowercase)
        };
        if let Some(fields) = label.strip_prefix('{') {
            let fields = fields.trim_end_matches('}').split(", ");
            let fields =
                fields.map(|field| if field == "…" || is_plain(field) { field } else { "key" });
            return format!("{{{}}}{place}", fields.collect::<Vec<_>>().join(", "));
        }
        let word = label.strip_suffix(" object").unwrap_or(label);
        let stays = match label.strip_prefix("function ") {
            Some(function) => is_word(function),
            None => {
                matches!(label, "table" | "function" | "object")
                    || is_plain(word)
                    || is_word(word) && word.len() <= LONGEST && !self.replaced.contains(word)
            }
        };
        format!("{}{place}", if stays { label } else { "table" })
    }
}

impl tenure_heap::Vocabulary for Vocabulary {
    fn shareable<'a>(&self, kind: NameKind, name: &'a str) -> Cow<'a, str> {
        let key = |key| if self.keeps(key, true) { key } else { "key#0" };
        match (kind, name.strip_prefix('{').and_then(|keys| keys.strip_suffix('}'))) {
            (NameKind::Key, _) => key(name).into(),
            (NameKind::Class, Some(keys)) => {
                format!("{{{}}}", Vec::from_iter(keys.split(", ").map(key)).join(", ")).into()
            }
            _ => name.into(),
        }
    }
}

/// A key without what V8 puts round it.
fn core(key: &str) -> &str {
    let key = key.strip_prefix("get ").or_else(|| key.strip_prefix("set ")).unwrap_or(key);
    key.strip_prefix("<symbol ").and_then(|key| key.strip_suffix('>')).unwrap_or(key)
}

/// Tokens, addresses and numbers have digits or punctuation, which names seldom do.
fn is_spelt_like_a_name(text: &str) -> bool {
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || b"_$#".contains(byte);
    let longest_run = |of: fn(&char) -> bool| text.split(|c| !of(&c)).map(str::len).max();
    let has_words = || match longest_run(char::is_ascii_lowercase) {
        Some(0) => true,
        run => run <= Some(LONGEST_WORD) && longest_run(char::is_ascii_uppercase) <= Some(5),
    };
    matches!(text.as_bytes(), [b'a'..=b'z', b'0'..=b'9'])
        || (1..=LONGEST).contains(&text.len())
            && text.as_bytes().iter().all(is_letter)
            && has_words()
}

fn classes(graph: &Graph, pattern: &'static str) -> impl Fn(Node) -> bool {
    let fits: Vec<_> =
        graph.classes.iter().map(|class| Pattern(pattern).matches(&class.name)).collect();
    move |node| fits[graph.class_of[node.index()] as usize]
}

/// What functions' tables of constants refer to. Their caches are left out, since those hold data.
fn constants(workspace: &Workspace, graph: &Graph) -> Result<Bits> {
    let is_table = classes(graph, "prototype|*BoilerplateDescription|(constant pool)");
    let is_engines = classes(graph, "(compiled code)|(array)|(system)");
    let is_array = classes(graph, "(array)|java.lang.Object[]");
    let mut tables = Bits::new(workspace, graph.node_count())?;
    for node in graph.nodes() {
        let name = if is_engines(node) { graph.details.summary(graph, node, 60)? } else { None };
        let is_named = |name: String| name == "(constant pool)" || name.contains("Boilerplate");
        if is_table(node) || name.is_some_and(is_named) {
            tables.insert(node.index());
        }
    }
    graph.edges.flood(workspace, &mut tables, |_, target| is_array(target))?;
    let mut constants = Bits::new(workspace, graph.node_count())?;
    for (_, target, _) in tables.iter().flat_map(|table| graph.edges.leaving(Node(table as u32))) {
        constants.insert(target.index());
    }
    Ok(constants)
}

/// What is in the program's fields, variables and collections.
fn values(workspace: &Workspace, graph: &Graph) -> Result<Bits> {
    let (is_map, is_array) = (classes(graph, "Map|Set"), classes(graph, "(array)"));
    let mut values = Bits::new(workspace, graph.node_count())?;
    for source in graph.nodes() {
        for (_, target, link) in graph.edges.leaving(source) {
            let is_slot = link.kind() == EdgeKind::Element && graph.sizes.get(source) > 0;
            if is_slot || matches!(link.kind(), EdgeKind::Field | EdgeKind::Variable) {
                values.insert(target.index());
            } else if is_map(source) && is_array(target) {
                graph.edges.leaving(target).for_each(|entry| _ = values.insert(entry.1.index()));
            }
        }
    }
    Ok(values)
}
