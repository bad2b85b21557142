//! Python's objects, as Tenure's agent writes them.
//!
//! Numbers are objects, each named by its value. A dictionary's entry is an edge to its value, and
//! then one called `key`. The frames that are running hang from one root, by thread and depth.

use itertools::Itertools;
use tenure_heap::{
    Collection, CollectionKind, EdgeKind, EntryVisitor, NameKind, Node, ObjectReader, Pattern,
    Result, Site, StackFrame, Thread, Value,
};

use super::kinds::node;
use super::objects::{Labelled, SnapshotObjects};
use crate::collections::Sink;

const MAPS: Pattern =
    Pattern("dict|collections.defaultdict|collections.OrderedDict|collections.Counter");
const LISTS: Pattern = Pattern("list|tuple|collections.deque");
const SETS: Pattern = Pattern("set|frozenset");

pub struct PythonObjects<'a>(pub SnapshotObjects<'a>);

impl PythonObjects<'_> {
    fn class(&self, node: Node) -> &str {
        &self.0.graph.class(node).name
    }

    fn attribute(&self, owner: Node, name: &str) -> Result<Option<Value>> {
        let edges = self.0.edges(owner)?.into_iter();
        let mut own =
            edges.filter(|it| it.link.kind() == EdgeKind::Field && self.0.is_called(it, name));
        Ok(own.next().map(|edge| Value::of_target(edge.target)))
    }

    /// The modules or the classes, each with its name.
    fn namespaces(&self, class: &str) -> impl Iterator<Item = (Node, &[u8])> {
        let all = memchr::memchr_iter(node::TITLED, &self.0.file.kinds).map(|at| Node(at as u32));
        all.filter(move |&it| self.class(it) == class).map(|it| (it, self.0.file.name_bytes(it)))
    }

    fn site(&self, code: Option<Node>, function: Node) -> Result<Site> {
        let file = code.map(|code| self.attribute(code, "co_filename")).transpose()?.flatten();
        let file =
            file.and_then(|file| file.node()).map(|file| self.0.file.text(file).into_owned());
        Ok(Site { function: self.0.file.text(function).into_owned(), file, line: None })
    }

    /// A frame's edge is called `thread ID, frame DEPTH, line LINE`.
    pub fn threads(&mut self) -> Result<Vec<Thread>> {
        let roots = self.0.edges(Node::ROOT)?.into_iter().map(|edge| edge.target);
        let mut roots = roots.filter(|&it| self.0.kind(it) == node::SYNTHETIC);
        let stacks = roots.find(|&it| self.0.file.name_bytes(it) == b"(Stack roots)");
        let frames = stacks.map(|stacks| self.0.edges(stacks)).transpose()?.unwrap_or_default();
        let numbers = |edge: &Labelled| {
            let label = self.0.graph.details.spell(edge.label);
            let numbers = label.split([' ', ',']).filter_map(|word| word.parse::<u64>().ok());
            numbers.collect_tuple().unwrap_or((0, 0, 0))
        };
        let (owners, mut threads) = (self.thread_objects()?, Vec::new());
        for frames in frames.chunk_by(|a, b| numbers(a).0 == numbers(b).0) {
            let describe = |edge: &Labelled| {
                let site = self.site(self.0.internal(edge.target, "f_code")?, edge.target)?;
                let line = u32::try_from(numbers(edge).2).ok().filter(|&line| line != 0);
                let locals = self.0.graph.edges.leaving(edge.target).map(|it| it.1);
                let locals = locals.filter(|&it| self.class(it) != "code").unique().collect();
                // Code that was made at run time may be named after data.
                let shown = |kind, name: &str| self.0.graph.shown(kind, name).into_owned();
                let function = shown(NameKind::Function, &site.function);
                let file = site.file.map(|file| shown(NameKind::File, &file));
                Ok(StackFrame { site: Site { function, file, line }, is_native: false, locals })
            };
            let owner = owners.iter().find(|it| it.0 == numbers(&frames[0]).0).map(|it| it.1);
            let field = |name| {
                Ok::<_, tenure_heap::Error>(match owner {
                    Some(owner) => self
                        .attribute(owner, name)?
                        .and_then(|it| it.node())
                        .map(|it| self.0.file.text(it).into_owned()),
                    None => None,
                })
            };
            threads.push(Thread {
                node: owner.unwrap_or(frames[0].target),
                name: field("_name")?,
                state: None,
                is_daemon: field("_daemonic")?.is_some_and(|it| it == "True"),
                is_virtual: false,
                threw_oom: false,
                frames: frames.iter().map(describe).collect::<Result<_>>()?,
                other_locals: Vec::new(),
            });
        }
        Ok(threads)
    }

    /// Those of the `threading` module, by their ids.
    fn thread_objects(&mut self) -> Result<Vec<(u64, Node)>> {
        let module = self.namespaces("module").find(|it| it.1 == b"threading").map(|it| it.0);
        let active = module.map(|module| self.attribute(module, "_active")).transpose()?.flatten();
        let edges = active.and_then(|it| it.node()).map(|it| self.0.edges(it)).transpose()?;
        let pairs = edges.unwrap_or_default().into_iter().tuples();
        Ok(pairs
            .filter_map(|(thread, id)| {
                Some((self.0.file.text(id.target).parse().ok()?, thread.target))
            })
            .collect())
    }
}

impl ObjectReader for PythonObjects<'_> {
    fn id(&mut self, node: Node) -> Result<u64> {
        self.0.id(node)
    }

    /// A closure's variable is one step further, in its cell.
    fn field(&mut self, node: Node, name: &str) -> Result<Option<Value>> {
        Ok(match self.0.field(node, name)? {
            Some(Value::Object(cell))
                if self.class(cell) == "cell" && self.class(node) != "tuple" =>
            {
                Some(
                    self.0
                        .internal(cell, "cell_contents")?
                        .map_or(Value::Missing, Value::of_target),
                )
            }
            other => other,
        })
    }

    fn unbox(&mut self, node: Node) -> Result<Value> {
        if self.0.kind(node) != node::LITERAL {
            return self.0.unbox(node);
        }
        let text = self.0.file.text(node);
        let value = match self.class(node) {
            "NoneType" => Some(Value::Null),
            "bool" => text.to_ascii_lowercase().parse().map(Value::Boolean).ok(),
            "int" => text.parse().map(Value::Integer).ok(),
            "float" => text.parse().map(Value::Float).ok(),
            _ => None,
        };
        Ok(value.unwrap_or(Value::Object(node)))
    }

    fn entries(
        &mut self,
        node: Node,
        skip: u64,
        visit: EntryVisitor,
    ) -> Result<Option<Collection>> {
        if self.0.kind(node) != node::OBJECT {
            return Ok(None);
        }
        let (edges, class) = (self.0.edges(node)?, self.class(node));
        let is_key = |edge: &Labelled| {
            edge.link.kind() == EdgeKind::Internal && self.0.is_called(edge, "key")
        };
        let is_item = |edge: &&Labelled| edge.link.kind() == EdgeKind::Element;
        // A subclass shows what it is only by what it holds.
        let kind = match () {
            () if MAPS.matches(class) || edges.iter().any(is_key) => CollectionKind::Map,
            () if SETS.matches(class) => CollectionKind::Set,
            () if LISTS.matches(class) || edges.iter().any(|it| is_item(&it)) => {
                CollectionKind::List
            }
            () => return Ok(None),
        };
        let mut sink = Sink::new(kind, skip, visit);
        let value = |edge: &Labelled| Value::of_target(edge.target);
        if kind == CollectionKind::Map {
            for (to_value, to_key) in
                edges.iter().zip(edges.iter().skip(1)).filter(|it| is_key(it.1))
            {
                sink.add(|| Ok((Some(value(to_key)), value(to_value))))?;
            }
        } else {
            edges
                .iter()
                .filter(is_item)
                .try_for_each(|item| sink.add(|| Ok((None, value(item)))))?;
        }
        Ok(Some(sink.finish()))
    }

    fn definition(&mut self, function: Node) -> Result<Option<Site>> {
        let is_function = self.0.kind(function) == node::CLOSURE;
        let site = is_function.then(|| self.site(self.0.internal(function, "__code__")?, function));
        Ok(site.transpose()?.filter(|site| site.file.is_some()))
    }

    /// A global of the main module, a module, a class, any other global, or a variable. The first that
    /// there is counts. A module or class may also be given by the last word of its name.
    fn named(&mut self, name: &str) -> Result<Vec<Value>> {
        let called = |class, is_whole: bool| {
            let is_it = |title: &[u8]| match title.strip_suffix(name.as_bytes()) {
                Some(start) => start.is_empty() || !is_whole && start.ends_with(b"."),
                None => false,
            };
            Vec::from_iter(
                self.namespaces(class).filter(|it| is_it(it.1)).map(|it| Value::Object(it.0)),
            )
        };
        let globals = |only_main: bool| {
            let modules = self.namespaces("module").filter(|it| !only_main || it.1 == b"__main__");
            modules
                .filter_map(|it| self.attribute(it.0, name).transpose())
                .collect::<Result<Vec<_>>>()
        };
        let steps: [&dyn Fn() -> Result<Vec<Value>>; 6] = [
            &|| globals(true),
            &|| Ok(called("module", true)),
            &|| Ok(called("type", false)),
            &|| Ok(called("module", false)),
            &|| globals(false),
            &|| self.0.variables(name),
        ];
        let mut found = steps.into_iter().map(|step| step());
        found.find(|values| !values.as_ref().is_ok_and(Vec::is_empty)).unwrap_or(Ok(Vec::new()))
    }
}
