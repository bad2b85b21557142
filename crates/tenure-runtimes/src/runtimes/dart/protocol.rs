//! The parts of the VM service's answers that we read.

use serde::Deserialize;

/// How one answer names a thing that another describes.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reference {
    pub id: String,
    pub name: String,
    pub uri: String,
    pub isolate_group_id: String,
    pub is_system_isolate: bool,
    pub location: Option<Box<Location>>,
    pub library: Option<Box<Reference>>,
    pub owner: Option<Box<Reference>>,
    #[serde(rename = "static")]
    pub is_static: bool,
}

/// Positions count UTF-16 units from the script's start.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Location {
    pub script: Reference,
    pub token_pos: i64,
    pub end_token_pos: i64,
    pub line: u32,
}

/// A VM, an isolate group, an isolate, a library, a class, a script or a stack.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Description {
    pub pid: u32,
    pub version: String,
    pub isolates: Vec<Reference>,
    pub pause_event: Option<Event>,
    pub root_lib: Reference,
    pub libraries: Vec<Reference>,
    pub classes: Vec<Reference>,
    pub functions: Vec<Reference>,
    pub fields: Vec<Reference>,
    pub type_parameters: Vec<Reference>,
    #[serde(rename = "super")]
    pub parent: Option<Reference>,
    pub source: String,
    pub frames: Vec<Function>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    pub kind: String,
    pub isolate: Reference,
    pub pause_breakpoints: Vec<Reference>,
    pub gc_type: String,
    pub reason: String,
    pub new: Space,
    pub old: Space,
    pub last: bool,
}

impl Event {
    pub fn is_pause(&self) -> bool {
        self.kind.starts_with("Pause")
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Space {
    #[serde(alias = "heapUsage")]
    pub used: u64,
    #[serde(alias = "externalUsage")]
    pub external: u64,
}

#[derive(Deserialize)]
pub struct Profile {
    pub members: Vec<Member>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub class: Reference,
    pub instances_current: u64,
    pub bytes_current: u64,
}

#[derive(Deserialize)]
pub struct SourceReport {
    pub ranges: Vec<Range>,
}

/// One function's.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Range {
    pub start_pos: i64,
    pub possible_breakpoints: Vec<usize>,
}

#[derive(Deserialize)]
pub struct Timestamp {
    pub timestamp: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Samples {
    pub functions: Vec<Function>,
    pub samples: Vec<Sample>,
}

/// In a profile, or as a frame of a stack.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Function {
    pub kind: String,
    pub resolved_url: String,
    pub function: Reference,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sample {
    pub timestamp: u64,
    /// Indexes of functions, innermost first.
    pub stack: Vec<usize>,
    pub class_id: u32,
    pub identity_hash_code: i64,
}
