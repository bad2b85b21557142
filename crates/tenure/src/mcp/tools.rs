//! Which commands and options are tools. Their descriptions and types are the command line's.

use std::any::TypeId;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};
use tenure_engine::sql::schema::{FUNCTIONS, OF_DUMP, OF_RECORDING, Schema};

pub const SOURCES: &str = "sources";
const ROWS: u64 = 10;
const MAX_ROWS: u64 = 200;

/// Each command, with what it takes besides `source` and `limit`. They are listed so that a new
/// option, which might write a file or show data, is not offered until someone has thought about it.
const OFFERED: &[(&str, &[&str])] = &[
    ("report", &["filter", "warm_up"]),
    ("leaks", &["later", "warm_up"]),
    (
        "histogram",
        &["filter", "retained", "live", "by", "sort", "reverse", "offset", "born", "old"],
    ),
    ("allocs", &["filter", "bottom_up", "sort", "born"]),
    ("timeline", &["filter"]),
    ("lifetimes", &["filter", "born"]),
    ("cycles", &["filter"]),
    ("top", &["filter", "children", "under", "class", "sort", "reverse", "offset", "born", "old"]),
    ("path", &["id", "class", "filter", "born", "old"]),
    ("inspect", &["id", "filter", "offset"]),
    ("threads", &["filter", "offset"]),
    ("runtime", &["filter"]),
    ("diff", &["new", "filter", "live"]),
    ("strings", &["filter", "born", "old"]),
    ("query", &["sql", "offset"]),
];

pub struct Tools {
    pub has_data: bool,
    grammar: clap::Command,
}

/// From a source's name, or none, to its path.
type Resolver<'a> = &'a dyn Fn(Option<&str>) -> Result<PathBuf, String>;

impl Tools {
    pub fn new(has_data: bool) -> Self {
        let mut grammar = crate::cli::grammar();
        grammar.build();
        Self { has_data, grammar }
    }

    pub fn has(&self, tool: &str) -> bool {
        tool == SOURCES || OFFERED.iter().any(|it| it.0 == tool)
    }

    pub fn list(&self) -> Vec<Tool> {
        let commands = OFFERED.iter().filter(|it| self.has_data || it.0 != "strings");
        let reports = commands.filter_map(|it| self.grammar.find_subcommand(it.0)).map(|command| {
            let name = command.get_name();
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            let is_needed = |it: &&Arg| it.is_required_set() && it.get_id() != "source";
            let needed: Vec<_> =
                self.options(name).filter(is_needed).map(|it| it.get_id().as_str()).collect();
            let options =
                self.options(name).map(|it| (it.get_id().to_string(), describe(name, it)));
            tool(
                name,
                if name == "query" { about_sql() } else { about },
                options.collect(),
                &needed,
            )
        });
        let about = "List the recordings and dumps that can be given as `source`";
        [tool(SOURCES, about.into(), JsonObject::new(), &[])].into_iter().chain(reports).collect()
    }

    /// The command line that a call stands for. No value can be taken for an option.
    pub fn words(
        &self,
        tool: &str,
        mut arguments: JsonObject,
        resolve: Resolver,
    ) -> Result<Vec<OsString>, String> {
        arguments.retain(|_, value| !value.is_null());
        let limit = arguments
            .entry("limit")
            .or_insert(if ["leaks", "path", "threads"].contains(&tool) { 3 } else { ROWS }.into());
        if !limit.as_u64().is_some_and(|limit| (1..=MAX_ROWS).contains(&limit)) {
            return Err(format!("`limit` must be from 1 to {MAX_ROWS}"));
        }
        let (mut words, mut positional) = (vec![tool.into(), "--json".into()], Vec::new());
        for option in self.options(tool) {
            let name = option.get_id().as_str();
            let values = match arguments.remove(name) {
                None if name == "source" => vec![Value::Null],
                None => Vec::new(),
                Some(Value::Array(values)) if is_list(option) => values,
                Some(value) => vec![value],
            };
            for value in values {
                let word: OsString = match value {
                    Value::Bool(is_set) if is_flag(option) => {
                        words.extend(
                            option
                                .get_long()
                                .filter(|_| is_set)
                                .map(|long| format!("--{long}").into()),
                        );
                        continue;
                    }
                    Value::Null | Value::String(_) if is_path(option) => {
                        resolve(value.as_str())?.into()
                    }
                    Value::String(text) if !is_flag(option) => text.into(),
                    // A query gives ids as numbers, and an HPROF id without a prefix is hexadecimal.
                    Value::Number(id) if id.is_u64() && ["id", "under"].contains(&name) => {
                        format!("{:#x}", id.as_u64().unwrap_or_default()).into()
                    }
                    Value::Number(number) if is_number(option) => number.to_string().into(),
                    _ => return Err(format!("`{name}` must be of the type {}", kind(option))),
                };
                match option.get_long() {
                    Some(long) => {
                        words.push([format!("--{long}=").into(), word].into_iter().collect())
                    }
                    None => positional.push((option.get_index(), word)),
                }
            }
        }
        if let Some(name) = arguments.keys().next() {
            let known: Vec<_> = self.options(tool).map(|it| it.get_id().as_str()).collect();
            return Err(format!("`{tool}` does not take `{name}`. It takes {}", known.join(", ")));
        }
        positional.sort_by_key(|it| it.0);
        words.push("--".into());
        Ok(words.into_iter().chain(positional.into_iter().map(|it| it.1)).collect())
    }

    /// A pattern that is matched against hidden names would spell them out, a letter at a time.
    fn options(&self, tool: &str) -> impl Iterator<Item = &Arg> {
        let own = OFFERED.iter().find(|it| it.0 == tool).map_or(&[][..], |it| it.1);
        let sees_only_shown =
            ["histogram", "allocs", "timeline", "lifetimes", "cycles", "top"].contains(&tool);
        let all =
            self.grammar.find_subcommand(tool).into_iter().flat_map(clap::Command::get_arguments);
        all.filter(move |option| match option.get_id().as_str() {
            "source" | "limit" => true,
            "filter" if !self.has_data && !sees_only_shown => false,
            name => own.contains(&name),
        })
    }
}

fn tool(name: &str, about: String, options: JsonObject, needed: &[&str]) -> Tool {
    let schema =
        [("type", "object".into()), ("properties", options.into()), ("required", json!(needed))];
    let schema: JsonObject = schema.into_iter().map(|(key, value)| (key.into(), value)).collect();
    let hints = ToolAnnotations::new().read_only(true).idempotent(true).open_world(false);
    Tool::new(name.to_owned(), about, schema).with_annotations(hints)
}

fn describe(tool: &str, option: &Arg) -> Value {
    let help = match option.get_id().as_str() {
        "source" if tool != "diff" => {
            "A name from `sources`. It can be left out if there is only one".into()
        }
        "limit" => format!("The most rows, up to {MAX_ROWS}"),
        "sql" => "One SELECT. Without it, the tables are listed".into(),
        _ => option.get_help().map(ToString::to_string).unwrap_or_default(),
    };
    let mut schema = json!({"type": kind(option), "description": help});
    let choices = option.get_possible_values();
    if is_list(option) {
        schema["items"] = json!({"type": "string"});
    } else if !is_flag(option) && !choices.is_empty() {
        schema["enum"] = choices.iter().map(|choice| choice.get_name()).collect();
    }
    schema
}

fn about_sql() -> String {
    let list = |schemas: &[&Schema]| {
        let table =
            |it: &&Schema| format!("{}({})", it.name, Vec::from_iter(it.column_names()).join(", "));
        Vec::from_iter(schemas.iter().map(table)).join("; ")
    };
    let functions =
        FUNCTIONS.iter().map(|(name, parameters)| format!("{name}({})", parameters.join(", ")));
    format!(
        "Run a read-only SELECT in SQLite's dialect. A dump has {}. Its functions are {}: `field` gives \
         a field's text or number, or else the id that it refers to. Write an id without quotes, as \
         @123 or 0x7f3a10. A recording has {}.",
        list(OF_DUMP),
        Vec::from_iter(functions).join(", "),
        list(OF_RECORDING),
    )
}

fn kind(option: &Arg) -> &'static str {
    match () {
        () if is_flag(option) => "boolean",
        () if is_list(option) => "array",
        () if is_number(option) => "integer",
        () => "string",
    }
}

fn is_flag(option: &Arg) -> bool {
    matches!(option.get_action(), ArgAction::SetTrue)
}

fn is_list(option: &Arg) -> bool {
    matches!(option.get_action(), ArgAction::Append)
}

fn is_number(option: &Arg) -> bool {
    option.get_value_parser().type_id() == TypeId::of::<usize>()
}

fn is_path(option: &Arg) -> bool {
    option.get_value_parser().type_id() == TypeId::of::<PathBuf>()
}
