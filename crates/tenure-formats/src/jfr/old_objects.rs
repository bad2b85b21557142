//! Old-object samples: objects that the JVM picked as they were allocated, and still had when the
//! recording was written. If it was asked to, it then looked for a path from a root to each.

use rustc_hash::FxHashMap;
use tenure_recording::{ClassId, StackId};

use super::code::Code;
use super::value::Value;

/// The JVM keeps 256, unless it is told otherwise.
const MAX_SAMPLES: usize = 10_000;
/// It writes the first and last hundred objects of a path.
pub const MAX_PATH: usize = 256;

/// A file has an emission for each time that a recording was dumped or stopped.
#[derive(Default)]
pub struct Emissions {
    pub latest: Emission,
    /// An earlier one, if the latest has no paths.
    pub with_paths: Option<Emission>,
    /// The rows of the latest one's objects, by their keys in the current chunk.
    rows: FxHashMap<u64, usize>,
}

#[derive(Default)]
pub struct Emission {
    ticks: u64,
    pub ms: i64,
    pub samples: Vec<Sample>,
    pub objects: Vec<Object>,
}

pub struct Sample {
    pub born: i64,
    pub stack: StackId,
    /// Zero before JDK 21.
    pub bytes: u64,
    pub object: usize,
    /// The kind of root that its path begins at.
    pub root: Option<String>,
}

pub struct Object {
    pub address: u64,
    pub class: ClassId,
    /// Such as `Class Name: p.A`, `Thread Name: main` or `Size: 12`.
    pub description: Option<String>,
    pub referrer: Option<Reference>,
}

pub struct Reference {
    pub holder: usize,
    /// If it has neither, the JVM itself holds the reference.
    pub field: Option<String>,
    pub index: Option<u32>,
    /// How many objects are left out between the two.
    pub skipped: u32,
}

impl Emission {
    pub fn has_paths(&self) -> bool {
        self.samples.iter().any(|sample| sample.root.is_some())
    }
}

impl Emissions {
    pub fn begin_chunk(&mut self) {
        self.rows = FxHashMap::default();
    }

    pub fn add(&mut self, event: Value, code: &mut Code) {
        let (Some(ticks), Some(ms)) = (event.number("startTime"), event.time("startTime")) else {
            return;
        };
        if ticks != self.latest.ticks {
            let earlier =
                std::mem::replace(&mut self.latest, Emission { ticks, ms, ..<_>::default() });
            self.with_paths = Some(earlier).filter(Emission::has_paths).or(self.with_paths.take());
            self.begin_chunk();
        }
        if self.latest.samples.len() < MAX_SAMPLES
            && let Some(born) = event.time("allocationTime")
            && let Some(object) = self.chain(event, code)
        {
            let root = event.get("root").map(|root| root.text("type").unwrap_or_default());
            let bytes = event.number("objectSize").unwrap_or(0).min(1 << 40);
            self.latest.samples.push(Sample {
                born,
                stack: code.stack(event),
                bytes,
                object,
                root,
            });
        }
    }

    /// Adds a sample's object and those that lead to it, as far as they are new. Returns its row.
    fn chain(&mut self, event: Value, code: &mut Code) -> Option<usize> {
        let (mut new, mut owner, mut holder) = (Vec::new(), Some(event), None);
        while let Some((key, object)) = owner.and_then(|it| it.key("object").zip(it.get("object")))
        {
            holder = self.rows.get(&key).copied();
            // Only a damaged chain goes round, or on and on.
            if holder.is_some() || new.len() == MAX_PATH {
                break;
            }
            owner = object.get("referrer");
            new.push((key, object, owner));
        }
        // So each object comes after its holder.
        for (key, object, reference) in new.into_iter().rev() {
            let referrer = holder.zip(reference).map(|(holder, reference)| Reference {
                holder,
                field: reference.get("field").and_then(|field| field.text("name")),
                index: reference.get("array").and_then(|array| array.natural("index")),
                skipped: reference.natural("skip").unwrap_or(0).min(u32::MAX / MAX_PATH as u32 / 2),
            });
            holder = Some(self.latest.objects.len());
            self.rows.insert(key, self.latest.objects.len());
            self.latest.objects.push(Object {
                address: object.number("address").unwrap_or(0),
                class: code.class(object, "type"),
                description: object.text("description"),
                referrer,
            });
        }
        holder
    }
}
