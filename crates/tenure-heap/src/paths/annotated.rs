//! A path as the programmer would read it: which steps are the program's own, and which are the
//! insides of its collections.

use super::Hop;
use crate::{EdgeKind, Graph, Label, NameKind, Node, ReferencePattern, Result};

/// An object with this many fields, nearly all to one class, is used as a dictionary.
const MIN_KEYS: usize = 8;
/// An object with more references is not searched for the mark of a module's exports.
const MAX_EXPORTS: usize = 1000;
/// A name has at most this many words, since the way to its first may differ from run to run.
const MAX_WORDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A field or variable that the program names.
    Named,
    /// An index or key, which differs from object to object.
    Entry,
    /// The runtime's own doing.
    Internal,
}

/// A path from the root, with the meaning of each step.
#[derive(Clone, Debug)]
pub struct AnnotatedPath {
    pub hops: Vec<Hop>,
    pub roles: Vec<Role>,
    /// Whether each step leads to an inner part of a collection or closure.
    pub parts: Vec<bool>,
    /// For each step: the class that it leaves, its label, and the class that it leads to.
    names: Vec<[String; 3]>,
}

impl AnnotatedPath {
    pub fn new(graph: &Graph, hops: Vec<Hop>) -> Self {
        let rules = &graph.about.rules;
        let mut path = Self { hops, roles: Vec::new(), parts: Vec::new(), names: Vec::new() };
        for (at, hop) in path.hops.iter().enumerate() {
            let (source, label) = (graph.edges.source(hop.edge), graph.details.spell(hop.label));
            let names = [&*graph.class(source).name, &label, &graph.class(hop.node).name];
            let is_part = at > 0 && rules.is_part(names);
            let from_part = at > 0 && path.parts[at - 1];
            let is_numbered = matches!(hop.label, Label::Index(_));
            let kind = graph.edges.link(hop.edge).kind();
            let is_proxy = kind == EdgeKind::Field && !from_part && rules.proxies.matches(names[2]);
            path.roles.push(match kind {
                _ if at == 0 => Role::Internal,
                EdgeKind::Variable if !is_numbered => Role::Named,
                _ if is_part && !is_proxy => Role::Internal,
                EdgeKind::Element => Role::Entry,
                _ if from_part && path.roles[at - 1] == Role::Named => Role::Internal,
                _ if from_part => Role::Entry,
                EdgeKind::Field if is_numbered => Role::Entry,
                EdgeKind::Field if rules.is_private(names) => Role::Internal,
                EdgeKind::Field
                    if rules.dictionaries.matches(names[0])
                        && is_key(graph, source, &label, hop.node) =>
                {
                    Role::Entry
                }
                EdgeKind::Field => Role::Named,
                _ => Role::Internal,
            });
            path.parts.push(is_part);
            path.names.push(names.map(str::to_owned));
        }
        path
    }

    /// The class that a step leaves, its label, and the class that it leads to.
    pub fn names(&self, step: usize) -> [&str; 3] {
        self.names[step].each_ref().map(String::as_str)
    }

    pub(crate) fn truncate(&mut self, steps: usize) {
        self.hops.truncate(steps);
        self.roles.truncate(steps);
        self.parts.truncate(steps);
        self.names.truncate(steps);
    }

    /// Whether any step from `first` on is of this sort.
    pub fn has(&self, first: usize, pattern: ReferencePattern) -> bool {
        (first..self.hops.len()).any(|step| pattern.matches(self.names(step)))
    }

    /// Whether the step leaves a stack.
    pub fn is_local(&self, graph: &Graph, step: usize) -> bool {
        matches!(
            graph.edges.link(self.hops[step].edge).kind(),
            EdgeKind::Stack | EdgeKind::Transient
        )
    }

    /// The suspended function whose unnamed local the step leads to, if it does.
    pub fn frame_of(&self, graph: &Graph, step: usize) -> Option<Node> {
        let owner = (0..step).rfind(|&at| !self.parts[at])?;
        let is_slot = owner + 2 == step && matches!(self.hops[step].label, Label::Index(_));
        let is_frame = graph.about.rules.frames.0.matches(&self.names[owner][2]);
        (is_slot && is_frame && !self.parts[step]).then_some(self.hops[owner].node)
    }

    fn leaves_function(&self, graph: &Graph, step: usize) -> bool {
        let (rules, class) = (&graph.about.rules, &self.names[step][0]);
        self.roles[step] != Role::Named
            && (rules.frames.0.matches(class) || rules.chained.matches(class))
    }

    fn leads_to_exports(&self, graph: &Graph, step: usize) -> Result<bool> {
        let ((references, mark), rules) = (graph.about.rules.exports, &graph.about.rules);
        let may_be_marked = !mark.is_empty() && rules.dictionaries.matches(&self.names[step][2]);
        let node = self.hops[step].node;
        Ok(references.iter().any(|it| it.matches(self.names(step)))
            || may_be_marked
                && graph.edges.rows(node).len() <= MAX_EXPORTS
                && graph.follow(node, mark)?.is_some())
    }

    /// What the program would write for the object at `last`, such as `bus.topics[*].listeners`,
    /// and the step of its first word. With `is_shown`, it has only names that a report may show.
    pub fn expression(
        &self,
        graph: &Graph,
        last: usize,
        is_shown: bool,
    ) -> Result<(String, usize)> {
        let short = self.words(graph, last, is_shown, MAX_WORDS)?;
        // A library's insides may take all of those words, and its user's own are worth a few more.
        let package = |step: usize| {
            graph.details.package(graph.class(graph.edges.source(self.hops[step].edge))).name
        };
        let mut before = short.1;
        for most in (MAX_WORDS + 1..=2 * MAX_WORDS).filter(|_| is_shown && short.2 == MAX_WORDS) {
            let (name, first, words) = self.words(graph, last, true, most)?;
            let is_users = package(before) == package(last) && package(first) != package(last);
            if words < most
                || is_users && !graph.about.rules.dictionaries.matches(&self.names[first][0])
            {
                return Ok((name, first));
            }
            before = first;
        }
        Ok((short.0, short.1))
    }

    /// Also how many words it has.
    fn words(
        &self,
        graph: &Graph,
        last: usize,
        is_shown: bool,
        most: usize,
    ) -> Result<(String, usize, usize)> {
        let (mut text, mut words, mut first) = (String::new(), 0, 0);
        let spell = |kind, name: &str| {
            if is_shown { graph.shown(kind, name).into() } else { name.to_owned() }
        };
        for at in (0..=last).rev() {
            if words > 0 && self.leads_to_exports(graph, at)? {
                break;
            }
            match self.roles[at] {
                // The way to a suspended or bound function is the runtime's, and no part of a name.
                Role::Internal | Role::Entry if words > 0 && self.leaves_function(graph, at) => {
                    break;
                }
                Role::Internal => {}
                Role::Entry if text.starts_with('[') => {}
                Role::Entry => text.insert_str(0, "[*]"),
                Role::Named => {
                    let ([_, label, class], (unnamed, prefix)) =
                        (self.names(at), graph.about.rules.captures);
                    if let Some(variable) = prefix.and_then(|it| label.strip_prefix(it)) {
                        return Ok((spell(NameKind::Key, variable) + &text, at, words + 1));
                    } else if prefix.is_some() && unnamed.matches(label) {
                        let class = spell(NameKind::Class, class);
                        let class = class.rsplit(['.', '$']).next().unwrap_or_default();
                        return Ok((format!("(a captured {class}){text}"), at, words + 1));
                    }
                    let alias = graph.about.rules.aliases.iter().find(|alias| alias.0 == label);
                    let word = alias.map_or_else(|| spell(NameKind::Key, label), |it| it.1.into());
                    let word = if word.is_empty() { r#"[""]"#.into() } else { format!(".{word}") };
                    text.insert_str(0, &word);
                    (words, first) = (words + 1, at);
                    if graph.about.rules.statics.matches(&self.names[at][0]) {
                        // Python can name a class or a module after data.
                        let owner = graph.details.summary(graph, self.hops[at - 1].node, 200)?;
                        let owner = spell(NameKind::Function, &owner.unwrap_or_default());
                        text.insert_str(0, owner.rsplit('.').next().unwrap_or_default());
                        break;
                    }
                    let kind = graph.edges.link(self.hops[at].edge).kind();
                    if words == most || kind == EdgeKind::Variable {
                        break;
                    }
                }
            }
        }
        // A local has no name in some formats, and its class says more than the field alone.
        if text.starts_with('.')
            && words < most
            && graph.edges.link(self.hops[first].edge).kind() == EdgeKind::Field
            && first.checked_sub(1).is_some_and(|owner| {
                (self.is_local(graph, owner) || self.leaves_function(graph, owner))
                    && !graph.class(self.hops[owner].node).catch_all
            })
            && !graph.about.rules.dictionaries.matches(&self.names[first][0])
        {
            let class = spell(NameKind::Class, &self.names[first][0]);
            text.insert_str(0, class.rsplit(['.', '$']).next().unwrap_or_default());
        }
        Ok((text.trim_start_matches("[*]").trim_start_matches('.').to_owned(), first, words))
    }
}

/// Whether a field's name is data: it could not be written after a dot, or it is one of many alike.
fn is_key(graph: &Graph, source: Node, label: &str, target: Node) -> bool {
    let is_word = label.chars().all(|c| c.is_alphanumeric() || "_$#".contains(c))
        && !label.starts_with(|c: char| c.is_ascii_digit());
    if !is_word {
        return !label.starts_with("<symbol ");
    }
    let fields = graph.edges.leaving(source).filter(|(.., link)| link.kind() == EdgeKind::Field);
    let (all, alike) = fields.take(1000).fold((0, 0), |(all, alike), (_, other, _)| {
        let is_alike = graph.class_of[other.index()] == graph.class_of[target.index()];
        (all + 1, alike + usize::from(is_alike))
    });
    let digits = label.chars().filter(char::is_ascii_digit).count();
    digits >= 3 || digits > 0 && alike > 1 || alike >= MIN_KEYS && alike * 8 >= all * 7
}
