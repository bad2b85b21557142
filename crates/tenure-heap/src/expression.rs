//! Finds the object that an expression stands for: `Shop.CARTS`, `global.sessions.byId["k"]`,
//! `0x7f3a10.items[3]`.

use std::ops::ControlFlow;

use crate::{CollectionKind, Entry, Graph, NameKind, Node, ObjectReader, Value, quoted};

/// More candidates than these are not listed in an error.
const MAX_LISTED: usize = 4;

#[derive(Debug, thiserror::Error)]
pub enum NameError {
    #[error("{text} is not an id, such as {example}, or a name such as Shop.CARTS[\"k\"]")]
    Syntax { text: String, example: String },
    #[error("none has the id {0}")]
    NoSuchId(String),
    #[error("{name} is not an id, such as {example}, or the name of a class, global or variable")]
    NoSuchName { name: String, example: String },
    #[error("the dump shows no {step} in {owner}")]
    NoSuchMember { owner: String, step: String },
    #[error("{name} is {value}, and not an object")]
    NotAnObject { name: String, value: String },
    #[error("{name} could be {ids}; give one of those ids")]
    Ambiguous { name: String, ids: String },
    #[error(transparent)]
    Unreadable(#[from] crate::Error),
}

#[derive(Debug, PartialEq)]
enum Step {
    Field(String),
    /// `["k"]`
    Text(String),
    /// `[3]`, `[true]` or `[@12]`
    Literal(String),
}

/// Each step, with the offset in `text` at which it ends.
fn parse(text: &str) -> Option<Vec<(Step, usize)>> {
    let (mut steps, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let step;
        (step, rest) = match rest.strip_prefix('[').filter(|_| !steps.is_empty()) {
            Some(inside) => subscript(inside)?,
            None => {
                let word = if steps.is_empty() { rest } else { rest.strip_prefix('.')? };
                let end =
                    Some(word.find(['.', '[']).unwrap_or(word.len())).filter(|&end| end > 0)?;
                (Step::Field(word[..end].to_owned()), &word[end..])
            }
        };
        steps.push((step, text.len() - rest.len()));
    }
    Some(steps).filter(|steps| !steps.is_empty())
}

/// What follows a `[`, and the text after its `]`.
fn subscript(inside: &str) -> Option<(Step, &str)> {
    let mut characters = inside.chars();
    let Some(quote @ ('"' | '\'')) = characters.next() else {
        let (literal, rest) = inside.split_once(']').filter(|parts| !parts.0.is_empty())?;
        return Some((Step::Literal(literal.trim().to_owned()), rest));
    };
    let mut key = String::new();
    loop {
        match characters.next()? {
            '\\' => key.push(match characters.next()? {
                'n' => '\n',
                't' => '\t',
                other => other,
            }),
            end if end == quote => break,
            other => key.push(other),
        }
    }
    Some((Step::Text(key), characters.as_str().strip_prefix(']')?))
}

impl Graph {
    /// The object that a user means by an id or a name.
    pub fn resolve(&self, text: &str) -> Result<Node, NameError> {
        let (text, style) = (text.trim(), self.about.id_style);
        let syntax = || NameError::Syntax { text: text.into(), example: style.spell(1234) };
        let steps = parse(text).ok_or_else(syntax)?;
        let mut reader = self.details.objects(self);
        let (mut values, taken) = self.start(&mut *reader, text, &steps)?;
        for (before, (step, end)) in steps[taken - 1..].iter().zip(&steps[taken..]) {
            let (owner, mut found) = (&text[..before.1], Vec::new());
            for node in self.objects_among(&values, owner)? {
                found.extend(self.member(&mut *reader, node, step)?);
            }
            if found.is_empty() {
                let step = text[before.1..*end].trim_start_matches('.').into();
                return Err(NameError::NoSuchMember { owner: owner.into(), step });
            }
            values = found;
        }
        match &self.objects_among(&values, text)?[..] {
            [node] => Ok(*node),
            several => {
                let ids = self.details.ids(&several[..several.len().min(MAX_LISTED)])?;
                let spell = |(id, &node)| {
                    let class = self.shown(NameKind::Class, &self.class(node).name);
                    format!("{class} {}", style.spell(id))
                };
                let mut ids: Vec<_> = ids.into_iter().zip(several).map(spell).collect();
                let others = several.len() - ids.len();
                ids.extend((others > 0).then(|| format!("{others} others")));
                Err(NameError::Ambiguous { name: text.into(), ids: ids.join(" or ") })
            }
        }
    }

    /// What the first steps stand for, and how many those are. A class's name may have dots in it.
    fn start(
        &self,
        reader: &mut dyn ObjectReader,
        text: &str,
        steps: &[(Step, usize)],
    ) -> Result<(Vec<Value>, usize), NameError> {
        let (first, style) = (&text[..steps[0].1], self.about.id_style);
        if let Some(node) = self.with_id(first)? {
            return Ok((vec![Value::Object(node)], 1));
        }
        // A name such as `Face` reads as a hexadecimal id too, but no name begins with a digit.
        if let Some(id) = style.parse(first).filter(|_| !first.starts_with(char::is_alphabetic)) {
            return Err(NameError::NoSuchId(style.spell(id)));
        }
        let words = steps.iter().take_while(|step| matches!(step.0, Step::Field(_))).count();
        for taken in (1..=words).rev() {
            let values = reader.named(&text[..steps[taken - 1].1])?;
            if !values.is_empty() {
                return Ok((values, taken));
            }
        }
        let name = text[..steps[words - 1].1].into();
        Err(NameError::NoSuchName { name, example: style.spell(1234) })
    }

    fn with_id(&self, text: &str) -> crate::Result<Option<Node>> {
        let Some(id) = self.about.id_style.parse(text) else { return Ok(None) };
        // A query gives an address as a decimal number.
        let found = match (self.details.find(id)?, text.parse()) {
            (None, Ok(decimal)) => self.details.find(decimal)?,
            (found, _) => found,
        };
        Ok(found.filter(|&node| !self.is_left_out(node)))
    }

    /// At least one, and each once.
    fn objects_among(&self, values: &[Value], name: &str) -> Result<Vec<Node>, NameError> {
        let mut nodes: Vec<_> = values.iter().filter_map(Value::node).collect();
        nodes.sort_unstable();
        nodes.dedup();
        if nodes.is_empty() {
            let value = values[0].spell(self, 60)?.unwrap_or("missing from the dump".into());
            return Err(NameError::NotAnObject { name: name.into(), value });
        }
        Ok(nodes)
    }

    fn member(
        &self,
        reader: &mut dyn ObjectReader,
        node: Node,
        step: &Step,
    ) -> crate::Result<Vec<Value>> {
        let (wanted, object) = match step {
            Step::Field(name) => return reader.field(node, name).map(Vec::from_iter),
            Step::Text(key) => (quoted(key, usize::MAX, false), None),
            Step::Literal(id) if id.starts_with('@') || id.starts_with("0x") => {
                (id.clone(), self.with_id(id)?.map(Value::Object))
            }
            Step::Literal(literal) => (literal.clone(), None),
        };
        let (index, mut found) = (wanted.parse::<u64>().ok(), Vec::new());
        let collection = reader.entries(node, 0, &mut |Entry { index: at, key, value }| {
            let (is_it, is_past) = match key {
                Some(key) if object.is_some() => (Some(key) == object, !found.is_empty()),
                // Numbers of two types may be spelt alike.
                Some(key) => (
                    key.spell(self, wanted.len())?.as_ref() == Some(&wanted),
                    !found.is_empty() && matches!(step, Step::Text(_)),
                ),
                None => (Some(at) == index, Some(at) >= index),
            };
            found.extend(is_it.then_some(value));
            Ok(if is_past { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        match (step, collection.map(|collection| collection.kind)) {
            (Step::Text(name), kind) if kind != Some(CollectionKind::Map) => {
                found = Vec::from_iter(reader.field(node, name)?);
            }
            (_, None) => {
                found.extend(self.follow(node, &format!("[{wanted}]"))?.map(Value::Object))
            }
            _ => {}
        }
        match step {
            // A shell takes the quotes away.
            Step::Literal(key) if found.is_empty() => {
                self.member(reader, node, &Step::Text(key.clone()))
            }
            _ => Ok(found),
        }
    }
}

#[test]
fn an_expression_is_fields_and_subscripts() {
    let steps = |text| parse(text).map(|all| all.into_iter().map(|s| s.0).collect::<Vec<_>>());
    let expected = vec![
        Step::Field("a".into()),
        Step::Field("é".into()),
        Step::Text("x.\"]".into()),
        Step::Literal("3".into()),
        Step::Text(String::new()),
    ];
    assert_eq!(steps(r#"a.é["x.\"]"][3]['']"#), Some(expected));
    for wrong in ["", ".a", "a.", "a..b", "[1]", "a[", "a[]", "a[\"k]", "a[\"k\"", "a[1]b"] {
        assert_eq!(steps(wrong), None, "{wrong}");
    }
}
