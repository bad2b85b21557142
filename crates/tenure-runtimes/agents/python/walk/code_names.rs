//! Which of a dump's names are written in the program's code, and so may be shared.
//!
//! `setattr`, a dictionary and `exec` make names of any data. So only code that was compiled from a
//! file counts as evidence.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::graph::Graph;
use super::labels::is_module;
use crate::cpython::Object;
use crate::cpython::methods::BuiltIn;

#[derive(Default)]
pub struct CodeNames {
    /// Those of attributes, keys and variables. Only the ones that the dump uses are sent.
    words: HashSet<String>,
    /// Those of functions and modules.
    pub titles: HashSet<String>,
}

impl CodeNames {
    pub fn of(graph: &Graph) -> Self {
        let (mut names, mut is_source) = (Self::default(), HashMap::new());
        names.titles.extend(BuiltIn::all().map(|it| it.name().to_string_lossy().into_owned()));
        names.titles.insert("__main__".into());
        for &object in &graph.objects {
            if let Some(file) = object.code_file().and_then(Object::text) {
                let exists =
                    |file: &String| file.starts_with("<frozen ") || Path::new(file).is_file();
                if *is_source.entry(file).or_insert_with_key(exists) {
                    names.add_code(object);
                }
            } else if is_module(object) {
                names.titles.extend(name_from_file(object));
            }
        }
        names
    }

    fn add_code(&mut self, code: Object) {
        self.titles.extend(code.code_name().and_then(Object::text));
        // A tuple of constants may be the keys of a dictionary, or `__slots__`.
        let inner = code.constants_and_names().flat_map(|it| it.items().iter().flatten().copied());
        let all = code.constants_and_names().chain(inner).chain(code.variable_names());
        // Single characters are the keys of tries, and of counts of letters.
        let is_word = |text: &String| {
            text.chars().nth(1).is_some()
                && !text.starts_with(char::is_numeric)
                && text.chars().all(|it| it == '_' || it.is_alphanumeric())
        };
        self.words.extend(all.filter_map(Object::text).filter(is_word));
    }

    /// Whether it is a word of the code. It says so only once.
    pub fn take_word(&mut self, name: &str) -> bool {
        self.words.remove(name)
    }
}

/// A module's name, if its file has that name too.
fn name_from_file(module: Object) -> Option<String> {
    let dict = module.dict()?;
    let (name, file) = (dict.entry("__name__")?.text()?, dict.entry("__file__")?.text()?);
    let path = format!("/{}", name.replace('.', "/"));
    let is_named_so = [".", "/__init__."].iter().any(|end| file.contains(&format!("{path}{end}")));
    (is_named_so && Path::new(&file).is_file()).then_some(name)
}
