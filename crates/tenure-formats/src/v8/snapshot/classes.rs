use rustc_hash::FxHashMap;
use tenure_heap::{Class, Column, Pattern, RuntimeRules, Workspace};

use super::detached;
use super::kinds::node;
use super::view::View;
use crate::Result;
use crate::v8::header::Dialect;

/// Replaces each node's type, in `cells`, with its class: an object's name, or anything else's type.
pub fn assign(
    workspace: &Workspace,
    view: View,
    detachedness: &[u8],
    types: &[&str],
    (dialect, rules): (Dialect, &RuntimeRules),
    cells: &mut [u32],
) -> Result<Vec<Class>> {
    let detached = detached::find(workspace, view, detachedness)?;
    let mut classes = Classes { catch_all: rules.catch_all, ..Classes::default() };
    // One more than the class, by type, and by name when attached and when detached.
    let mut by_type = vec![0; types.len() + 1];
    let mut by_name = Column::<[u32; 2]>::new(workspace, view.strings.count())?;
    for (member, cell) in view.nodes().zip(cells) {
        let name = view.names[member.index()] as usize;
        let is_named =
            matches!(view.kind(member), node::OBJECT | node::NATIVE) && name < by_name.len();
        let is_detached = detached.contains(member.index());
        let known = match is_named {
            true => &mut by_name[name][usize::from(is_detached)],
            false => &mut by_type[types.len().min(*cell as usize)],
        };
        if *known == 0 {
            *known = 1 + match is_named {
                true => classes.for_name(&view.name(member), is_detached),
                false => classes.for_type(types.get(*cell as usize).copied(), dialect),
            };
        }
        *cell = *known - 1;
    }
    Ok(classes.list)
}

/// If `name` is that of an HTML element, the same without its attributes.
pub fn bare_element(name: &str) -> Option<String> {
    let tag = name.strip_prefix("Detached ").unwrap_or(name).strip_prefix('<')?;
    Some(match tag.find(' ') {
        Some(space) => format!("{}>", &name[..name.len() - tag.len() + space]),
        None => name.to_owned(),
    })
}

#[derive(Default)]
struct Classes {
    list: Vec<Class>,
    catch_all: Pattern,
    /// Names that we made up, which several types or elements can come to.
    made_up: FxHashMap<String, u32>,
}

impl Classes {
    fn for_type(&mut self, name: Option<&str>, dialect: Dialect) -> u32 {
        if let Some(name) = name.filter(|&name| dialect == Dialect::Python && name != "synthetic") {
            let renamed = [("string", "str"), ("closure", "function"), ("bytecode", "code")];
            let name = renamed.into_iter().find(|it| it.0 == name).map_or(name, |it| it.1);
            self.list.push(Class { catch_all: true, ..Class::named(name.to_owned()) });
            return self.list.len() as u32 - 1;
        }
        let name = match name {
            Some("hidden") => "(system)".to_owned(),
            Some("code") => "(compiled code)".to_owned(),
            Some("closure") => "Function".to_owned(),
            Some("regexp") => "RegExp".to_owned(),
            Some(other) => format!("({other})"),
            None => "(undefined)".to_owned(),
        };
        self.make_up(name)
    }

    fn for_name(&mut self, name: &str, is_detached: bool) -> u32 {
        let name = if is_detached { format!("Detached {name}") } else { name.to_owned() };
        if let Some(element) = bare_element(&name) {
            // Attributes would give each element a class of its own.
            return self.make_up(element);
        }
        self.list.push(Class { catch_all: self.catch_all.matches(&name), ..Class::named(name) });
        self.list.len() as u32 - 1
    }

    fn make_up(&mut self, name: String) -> u32 {
        *self.made_up.entry(name).or_insert_with_key(|name| {
            let catch_all = name.starts_with('(') || name == "Function";
            self.list.push(Class { catch_all, ..Class::named(name) });
            self.list.len() as u32 - 1
        })
    }
}
