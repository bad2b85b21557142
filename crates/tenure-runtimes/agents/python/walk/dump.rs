//! The heap's texts and named references, from which Tenure makes a snapshot.

use std::io;

use super::Output;
use super::code_names::CodeNames;
use super::exit_functions::ExitFunctions;
use super::graph::Graph;
use super::labels::{self, Edge, Label, is_module};
use crate::cpython::{Frame, Object, python};
use crate::shared::addresses::ByAddress;
use crate::shared::records::*;

const MAX_BYTES_SHOWN: usize = 64;
/// No word of any code is longer.
const MAX_WORD_LENGTH: usize = 100;

struct Writer<'a, 'b> {
    graph: &'a mut Graph,
    out: &'a mut Output<'b>,
    code_names: CodeNames,
    texts: u64,
    /// The numbers of the texts that C code has, by their addresses.
    fixed: ByAddress<u64>,
    /// By object: whether it has been a label.
    is_label: Vec<bool>,
}

pub fn write(graph: &mut Graph, out: &mut Output) -> io::Result<()> {
    let (code_names, is_label) = (CodeNames::of(graph), vec![false; graph.objects.len()]);
    let mut writer =
        Writer { graph, out, code_names, texts: 0, fixed: ByAddress::default(), is_label };
    writer.objects()?;
    let first_frame = writer.loose_exit_functions();
    writer.threads(first_frame);
    for (name, module) in Graph::modules() {
        writer.edge_to(ROOT, EdgeKind::Shortcut, Label::Key(name), module.address());
    }
    std::mem::take(&mut writer.code_names.titles).iter().for_each(|it| writer.code_name(it));
    writer.out.words.push(head(END, 0));
    writer.out.send()
}

impl Writer<'_, '_> {
    fn objects(&mut self) -> io::Result<()> {
        let count = self.graph.objects.len() as u32;
        let mut owners = ByAddress::default();
        for (number, &object) in (0..).zip(&self.graph.objects) {
            let dict = labels::own_dict(object).filter(|_| !self.graph.is_garbage(number));
            owners.extend(dict.map(|dict| (dict.address() as u64, number)));
        }
        let copy = match self.graph.exit_functions {
            Some((_, ExitFunctions::Listed { copy, .. })) => copy,
            _ => None,
        };
        for number in 0..count {
            let Some(object) = self.graph.object(number) else { break };
            let (kind, name) = self.describe(number, object);
            self.node(kind, name.as_deref());
            match owners.get(&(object.address() as u64)) {
                Some(&owner) => {
                    // Whoever else holds it, as a function does its globals, holds the attributes.
                    let (kind, label) = (EdgeKind::Internal, Label::Fixed(c"(attributes)"));
                    if object.reference_count() > 1 {
                        self.edge(EDGE, Edge { kind, label, target: owner });
                    }
                    for (at, (key, _)) in (0..).zip(object.entries()) {
                        self.edge_to(EDGE, EdgeKind::Hidden, Label::Index(at), key.address());
                    }
                }
                // Its entries are the list's, so no path should lead through it.
                None if copy == Some(object) => {}
                None => {
                    for edge in labels::edges(self.graph, number) {
                        self.edge(EDGE, edge);
                        self.out.send_if_full()?;
                    }
                    self.edge_to_exit_functions(object, count);
                }
            }
            self.out.send_if_full()?;
        }
        Ok(())
    }

    /// `stand_in` is the node of a list that exists only in C.
    fn edge_to_exit_functions(&mut self, source: Object, stand_in: u32) {
        let (kind, label) = (EdgeKind::Field, Label::Fixed(c"exit_functions"));
        match self.graph.exit_functions {
            Some((module, ExitFunctions::Loose(_))) if module == source => {
                self.edge(EDGE, Edge { kind, label, target: stand_in });
            }
            Some((module, ExitFunctions::Listed { list, .. })) if module == source => {
                self.edge_to(EDGE, kind, label, list.address());
            }
            Some((_, ExitFunctions::Listed { list, copy: Some(copy) })) if list == source => {
                self.edge_to(EDGE, EdgeKind::Internal, Label::Fixed(c"(copy)"), copy.address());
            }
            _ => {}
        }
    }

    /// Their node comes right after the objects. Returns the number of the next.
    fn loose_exit_functions(&mut self) -> u32 {
        let next = self.graph.objects.len() as u32;
        let Some((_, all @ ExitFunctions::Loose(_))) = &self.graph.exit_functions else {
            return next;
        };
        let objects = all.objects();
        self.node(NodeKind::Object, Some("list"));
        for (at, object) in (0..).zip(objects) {
            self.edge_to(EDGE, EdgeKind::Element, Label::Index(at), object.address());
        }
        next + 1
    }

    /// A running frame is no object, so each gets a node after the objects. The stacks' node is last.
    fn threads(&mut self, mut next: u32) {
        let mut frames = Vec::new();
        for thread in self.graph.thread.all() {
            for (depth, frame) in thread.frames(python().layout).enumerate() {
                let Some(code) = frame.code() else { continue };
                self.node(NodeKind::Frame, code.code_name().and_then(Object::text).as_deref());
                let variables: Vec<_> = frame.variables().collect();
                for &(name, value) in &variables {
                    self.edge_to(EDGE, EdgeKind::Variable, Label::Name(name), value);
                }
                for (at, (value, _)) in (0..).zip(frame.values().skip(variables.len())) {
                    self.edge_to(EDGE, EdgeKind::Hidden, Label::Index(at), value.address());
                }
                self.edge_to(EDGE, EdgeKind::Internal, Label::Fixed(c"f_code"), code.address());
                frames.push((
                    format!("thread {}, frame {depth}, line {}", thread.id(), frame.line()),
                    next,
                ));
                next += 1;
            }
        }
        self.node(NodeKind::Synthetic, Some("(Stack roots)"));
        for (label, frame) in frames {
            let label = (BY_TEXT, self.text(&label));
            self.put_edge(EDGE, EdgeKind::Internal, label, frame);
        }
        self.put_edge(ROOT, EdgeKind::Element, (BY_INDEX, 1), next);
    }

    /// Without a name, it is known by its class.
    fn describe(&self, number: u32, object: Object) -> (NodeKind, Option<String>) {
        const FUNCTION_CODE: usize = 48;
        let (api, class) = (&python().api, object.class());
        let name_of =
            |code: Option<Object>| code.and_then(Object::code_name).and_then(Object::text);
        let field = |offset| {
            // SAFETY: It is only used for a class that has an object there.
            unsafe { object.field::<Option<Object>>(offset) }
        };
        let generator = |kind| (kind, field(python().layout.generator_name).and_then(Object::text));
        let (kind, name) = match class {
            _ if class == api.str_type => (NodeKind::String, object.text()),
            _ if class == api.int_type => {
                (NodeKind::Int, object.integer().map(|it| it.to_string()))
            }
            _ if class == api.float_type => {
                (NodeKind::Float, object.float().map(|it| format!("{it:?}")))
            }
            _ if class == api.bool_type => (NodeKind::Bool, Some(spell_bool(object).into())),
            _ if class == api.bytes_type => (NodeKind::Bytes, object.bytes().map(spell_bytes)),
            _ if object == api.none => (NodeKind::None, Some("None".into())),
            _ if class == api.function_type => (NodeKind::Function, name_of(field(FUNCTION_CODE))),
            _ if class == api.code_type => (NodeKind::Code, name_of(Some(object))),
            _ if class == api.generator_type => generator(NodeKind::Generator),
            _ if class == api.coroutine_type => generator(NodeKind::Coroutine),
            _ if class == api.async_generator_type => generator(NodeKind::AsyncGenerator),
            _ if class == api.frame_type => {
                let held =
                    || self.graph.targets(number).iter().filter_map(|&it| self.graph.object(it));
                let frame = Frame::of(object, |address| held().any(|it| it.address() == address));
                (NodeKind::Frame, name_of(frame.and_then(Frame::code)))
            }
            // Tenure has its name from the report.
            _ if object.as_type().is_some() => return (NodeKind::Type, None),
            _ if is_module(object) => {
                (NodeKind::Module, object.dict().and_then(|it| it.entry("__name__")?.text()))
            }
            _ => return (NodeKind::Object, None),
        };
        (kind, Some(name.unwrap_or_default()))
    }

    fn text(&mut self, text: &str) -> u64 {
        self.out.words.push(head(TEXT, 0));
        push_text(&mut self.out.words, text);
        self.texts += 1;
        self.texts - 1
    }

    fn code_name(&mut self, name: &str) {
        self.out.words.push(head(CODE_NAME, 0));
        push_text(&mut self.out.words, name);
    }

    fn node(&mut self, kind: NodeKind, name: Option<&str>) {
        let has_name = name.map(|name| self.text(name)).is_some();
        self.out.words.push(head(NODE, pair(kind as u64, has_name.into())));
    }

    fn edge_to(&mut self, tag: u8, kind: EdgeKind, label: Label, target: usize) {
        if let Some(target) = self.graph.number(target) {
            self.edge(tag, Edge { kind, label, target });
        }
    }

    fn edge(&mut self, tag: u8, Edge { kind, label, target }: Edge) {
        let label = match label {
            Label::Index(index) => (BY_INDEX, index.into()),
            Label::Fixed(name) => {
                let known = self.fixed.get(&(name.as_ptr() as u64)).copied();
                let number = known.unwrap_or_else(|| {
                    self.code_name(&name.to_string_lossy());
                    self.text(&name.to_string_lossy())
                });
                (BY_TEXT, *self.fixed.entry(name.as_ptr() as u64).or_insert(number))
            }
            Label::Name(key) | Label::Key(key) => self.key(key),
        };
        self.put_edge(tag, kind, label, target);
    }

    fn key(&mut self, key: Object) -> (u64, u64) {
        let api = &python().api;
        let number = self.graph.number(key.address()).filter(|_| key.is(api.str_type));
        let seen = number.and_then(|number| self.is_label.get_mut(number as usize));
        if !seen.is_some_and(|seen| std::mem::replace(seen, true)) {
            let word = key.characters().map(|all| all.take(MAX_WORD_LENGTH).collect::<String>());
            if let Some(word) = word.filter(|word| self.code_names.take_word(word)) {
                self.code_name(&word);
            }
        }
        if let Some(number) = number.filter(|&number| !self.graph.is_garbage(number)) {
            return (BY_NODE, number.into());
        }
        let literal = match key {
            _ if key.is(api.bool_type) => Some(spell_bool(key).into()),
            _ if key == api.none => Some("None".into()),
            _ => key.integer().map(|it| it.to_string()).or(key.float().map(|it| format!("{it:?}"))),
        };
        match key.text().or(literal.map(|literal| format!("[{literal}]"))) {
            Some(text) => (BY_TEXT, self.text(&text)),
            None => {
                let known = self.fixed.get(&0).copied();
                let number = known.unwrap_or_else(|| self.text("[object]"));
                (BY_TEXT, *self.fixed.entry(0).or_insert(number))
            }
        }
    }

    fn put_edge(&mut self, tag: u8, kind: EdgeKind, (by, label): (u64, u64), target: u32) {
        self.out.words.extend([head(tag, pair(kind as u64 | by << 4, target.into())), label]);
    }
}

fn spell_bool(object: Object) -> &'static str {
    if object.integer() == Some(0) { "False" } else { "True" }
}

fn spell_bytes(bytes: &[u8]) -> String {
    let (shown, rest) = bytes.split_at(bytes.len().min(MAX_BYTES_SHOWN));
    format!("b'{}{}'", shown.escape_ascii(), if rest.is_empty() { "" } else { "…" })
}
