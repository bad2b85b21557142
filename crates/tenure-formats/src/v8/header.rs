use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::json::Reader;
use crate::{Error, Result};

/// The value of `"snapshot"`. Producers differ in the fields that rows have, and in their order.
#[derive(Deserialize)]
pub struct Header {
    pub meta: Meta,
    #[serde(default)]
    node_count: u64,
    #[serde(default)]
    edge_count: u64,
    #[serde(default)]
    pub trace_function_count: u64,
    #[serde(default)]
    pub extra_native_bytes: u64,
    /// Only our own recorder writes this.
    heap_bytes: Option<IgnoredAny>,
    /// With it, the major version of the Python whose heap this is.
    python: Option<IgnoredAny>,
    /// With it, a random number for the heap, and which of that heap's dumps this is.
    pub run: Option<u64>,
    pub dump_number: Option<u64>,
    /// False where a forked child wrote it, which numbers the objects afresh.
    lasting_ids: Option<bool>,
    /// With that, the time of the fork on a clock that never goes back.
    pub taken_us: Option<u64>,
    /// Our recorder's: the fields and variables that are in the program's code.
    pub code_names: Option<Vec<String>>,
    /// `tenure redact` wrote it, so no name in it is data.
    #[serde(rename = "redacted by Tenure", default)]
    pub redacted: bool,
    #[serde(skip)]
    pub offset: u64,
}

/// What a snapshot's nodes and edges stand for.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    V8,
    /// Lua's heap, or that of any other VM with our recorder inside.
    Recorder,
    Python,
}

#[derive(Deserialize)]
pub struct Meta {
    pub node_fields: Vec<String>,
    node_types: Vec<Value>,
    pub edge_fields: Vec<String>,
    edge_types: Vec<Value>,
    #[serde(default)]
    pub location_fields: Vec<String>,
    #[serde(default)]
    pub sample_fields: Vec<String>,
    #[serde(default)]
    pub trace_function_info_fields: Vec<String>,
    #[serde(default)]
    pub trace_node_fields: Vec<String>,
}

impl Header {
    pub fn read(reader: &mut Reader) -> Result<Self> {
        let offset = reader.at;
        let header: Self = serde_json::from_slice(reader.raw(1 << 24)?).map_err(|error| {
            Error::at(offset, format!("the \"snapshot\" header is not V8's: {error}"))
        })?;
        Error::check_limits(header.node_count, header.edge_count)?;
        if header.extra_native_bytes > 1 << 62 {
            return Err(tenure_heap::Error::TooManyBytes.into());
        }
        Ok(Self { offset, ..header })
    }

    /// Refuses tables that are not as long as the header says. One that is cut off is `None`.
    pub fn check_counts(&self, nodes: Option<u64>, edges: Option<u64>) -> Result<()> {
        // Hermes writes its header before it knows.
        if (self.node_count, self.edge_count) == (0, 0) {
            return Ok(());
        }
        for (table, stated, found) in
            [("nodes", self.node_count, nodes), ("edges", self.edge_count, edges)]
        {
            if let Some(found) = found.filter(|&found| found != stated) {
                bail_at!(
                    self.offset,
                    "its counts disagree: the header says {stated} {table}, and there are {found}"
                );
            }
        }
        Ok(())
    }

    /// Whether our own recorder wrote it.
    pub fn is_ours(&self) -> bool {
        self.heap_bytes.is_some()
    }

    pub fn dialect(&self) -> Dialect {
        match (self.is_ours(), self.python.is_some()) {
            (false, _) => Dialect::V8,
            (true, false) => Dialect::Recorder,
            (true, true) => Dialect::Python,
        }
    }

    /// Whether its ids mean nothing in any other file.
    pub fn is_forked(&self) -> bool {
        self.lasting_ids == Some(false)
    }

    /// A dump of a Lua heap has V8's format, but nothing else to do with V8.
    pub fn snapshot_name(&self) -> &'static str {
        match self.dialect() {
            Dialect::V8 => "V8 heap snapshot",
            Dialect::Recorder => "Tenure heap snapshot",
            Dialect::Python => "Python heap snapshot",
        }
    }

    /// The position of each of `names` among `fields`.
    pub fn positions<const N: usize>(
        &self,
        fields: &[String],
        names: [&str; N],
    ) -> Result<[usize; N]> {
        let mut positions = [0; N];
        for (position, name) in positions.iter_mut().zip(names) {
            let missing =
                || Error::at(self.offset, format!("the header lists no \"{name}\" field"));
            *position = fields.iter().position(|field| field == name).ok_or_else(missing)?;
        }
        Ok(positions)
    }

    pub fn node_types(&self) -> Vec<&str> {
        type_names(&self.meta.node_types)
    }

    pub fn edge_types(&self) -> Vec<&str> {
        type_names(&self.meta.edge_types)
    }
}

/// The entries beside the list of names are unreliable, and even their number can be wrong.
fn type_names(types: &[Value]) -> Vec<&str> {
    let names = types.iter().find_map(Value::as_array).into_iter().flatten();
    names.map(|name| name.as_str().unwrap_or("unknown")).collect()
}
