//! The tables and functions, as `docs/query.md` describes them.

use Type::{Boolean, Id, Integer, Spelt, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// An object of a dump.
    Id,
    Integer,
    Boolean,
    Text,
    /// Text that may spell a number, and is then compared as one.
    Spelt,
}

pub struct Schema {
    pub name: &'static str,
    pub columns: &'static [(&'static str, Type)],
    /// The columns by which rows are found without a scan, and about how many rows share a value.
    pub(super) keys: &'static [(&'static str, u32)],
    /// About how many rows there are. Only its ratio to other such figures matters, to the planner.
    pub(super) rows: u32,
}

pub const OBJECTS: Schema = Schema {
    name: "objects",
    columns: &[
        ("id", Id),
        ("class", Text),
        ("bytes", Integer),
        ("retained", Integer),
        ("dominator", Id),
        ("reach", Text),
    ],
    keys: &[("id", 1), ("dominator", 4), ("class", 10_000)],
    rows: 10_000_000,
};

pub const EDGES: Schema = Schema {
    name: "edges",
    columns: &[
        ("source", Id),
        ("target", Id),
        ("kind", Text),
        ("name", Text),
        ("index", Integer),
        ("weak", Boolean),
    ],
    keys: &[("source", 3), ("target", 5)],
    rows: 30_000_000,
};

pub const ENTRIES: Schema = Schema {
    name: "entries",
    columns: &[
        ("collection", Id),
        ("position", Integer),
        ("key", Id),
        ("value", Id),
        ("key_text", Spelt),
        ("value_text", Spelt),
    ],
    keys: &[("collection", 20)],
    rows: 50_000_000,
};

pub const FIELDS: Schema = Schema {
    name: "fields",
    columns: &[("object", Id), ("name", Text), ("value", Spelt)],
    keys: &[("object", 5)],
    rows: 100_000_000,
};

pub const STRINGS: Schema = Schema {
    name: "strings",
    columns: &[("id", Id), ("text", Text), ("bytes", Integer), ("whole", Boolean)],
    keys: &[("id", 1)],
    rows: 3_000_000,
};

pub const THREADS: Schema = Schema {
    name: "threads",
    columns: &[
        ("id", Id),
        ("name", Text),
        ("state", Text),
        ("retained", Integer),
        ("daemon", Boolean),
        ("is_virtual", Boolean),
        ("threw_oom", Boolean),
    ],
    keys: &[("id", 1)],
    rows: 100,
};

pub const FRAMES: Schema = Schema {
    name: "frames",
    columns: &[
        ("thread", Id),
        ("depth", Integer),
        ("function", Text),
        ("file", Text),
        ("line", Integer),
    ],
    keys: &[("thread", 20)],
    rows: 2000,
};

pub const LOCALS: Schema = Schema {
    name: "locals",
    columns: &[("thread", Id), ("depth", Integer), ("object", Id)],
    keys: &[("object", 2), ("thread", 50)],
    rows: 5000,
};

pub const CLASSES: Schema = Schema {
    name: "classes",
    columns: &[
        ("name", Text),
        ("library", Text),
        ("count", Integer),
        ("bytes", Integer),
        ("retained", Integer),
    ],
    keys: &[("name", 1), ("library", 10)],
    rows: 1000,
};

pub const SITES: Schema = Schema {
    name: "sites",
    columns: &[
        ("function", Text),
        ("file", Text),
        ("line", Integer),
        ("count", Integer),
        ("bytes", Integer),
        ("live_count", Integer),
        ("live_bytes", Integer),
    ],
    keys: &[("function", 3), ("line", 5), ("file", 30)],
    rows: 1000,
};

/// A recording's objects.
pub const LIVES: Schema = Schema {
    name: "objects",
    columns: &[
        ("id", Integer),
        ("class", Text),
        ("bytes", Integer),
        ("count", Integer),
        ("function", Text),
        ("file", Text),
        ("line", Integer),
        ("born", Integer),
        ("died_earliest", Integer),
        ("died", Integer),
        ("freed", Integer),
        ("alive", Boolean),
    ],
    keys: &[("id", 1)],
    rows: 10_000_000,
};

/// A recording's classes.
pub const CENSUSES: Schema = Schema {
    name: "classes",
    columns: &[
        ("name", Text),
        ("library", Text),
        ("first_count", Integer),
        ("first_bytes", Integer),
        ("last_count", Integer),
        ("last_bytes", Integer),
        ("peak_count", Integer),
        ("peak_bytes", Integer),
    ],
    ..CLASSES
};

pub const OF_DUMP: &[&Schema] =
    &[&OBJECTS, &EDGES, &ENTRIES, &FIELDS, &STRINGS, &CLASSES, &THREADS, &FRAMES, &LOCALS, &SITES];
pub const OF_RECORDING: &[&Schema] = &[&LIVES, &CENSUSES, &SITES];

/// Those on a dump, each with its parameters.
pub const FUNCTIONS: &[(&str, &[&str])] = &[
    ("field", &["id", "name"]),
    ("ref", &["id", "name"]),
    ("text", &["id"]),
    ("class", &["id"]),
    ("retained", &["id"]),
    ("holder", &["id"]),
    ("path", &["id"]),
    ("object", &["name"]),
];

impl Type {
    /// As it is declared to SQLite, which goes by whether it has `INT` or `TEXT` in it.
    pub(super) fn declared(self) -> &'static str {
        match self {
            Self::Id => "OBJECT INTEGER",
            Self::Integer => "INTEGER",
            Self::Boolean => "BOOLEAN",
            Self::Text => "TEXT",
            Self::Spelt => "TEXT COLLATE by_value",
        }
    }
}

impl Schema {
    pub fn column_names(&self) -> impl Iterator<Item = &'static str> {
        self.columns.iter().map(|column| column.0)
    }
}
