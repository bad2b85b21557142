//! A census that is kept aside, in case it turns out to be the best picture of the end.

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde_json::json;
use tenure_formats::{Dump, Options, Stream};
use tenure_heap::{Census, Graph, Reach, Reachability, Workspace};
use tenure_recorder::Class;

use super::link::Link;
use crate::probe::{Answer, Failure};
use crate::remote::{RemoteRecorder, Row};
use crate::runtimes::dart::protocol::{Profile, Reference, Space};

pub struct Measurement {
    pub rows: Vec<Row>,
    pub sizes: Space,
    /// It is deleted with the measurement.
    pub dump: Option<PathBuf>,
    pub ms: u64,
}

impl Measurement {
    pub fn take(link: &mut Link, remote: &mut RemoteRecorder) -> Answer<Self> {
        let profile = link.collect_for(remote, "getAllocationProfile", json!({ "gc": true }))?;
        Ok(Self { rows: rows_of(profile), sizes: link.live, dump: None, ms: remote.now() })
    }

    /// What is reachable in a dump. `known` says which classes are the VM's own.
    pub fn of_dump(dump: &Path, known: &Self) -> Answer<Self> {
        let census = read_live(dump, |graph, live| Census::of(graph, live))?;
        let internal = known.rows.iter().filter(|row| row.0.internal);
        let internal: FxHashMap<_, _> = internal.map(|row| (&row.0.name, &row.0)).collect();
        let sizes = Space { used: census.total_bytes(), external: known.sizes.external };
        let rows = census.classes.into_iter().zip(census.totals).map(|(class, total)| {
            let known = internal.get(&class.name).filter(|_| !is_programs(&class.origin));
            let class = match (known, class.origin) {
                (Some(&known), _) => known.clone(),
                (None, Some(library)) => Class::new(class.name).in_library(library),
                (None, None) => Class::internal(class.name),
            };
            (class, total.count, total.bytes)
        });
        Ok(Self { rows: rows.collect(), sizes, dump: None, ms: known.ms })
    }

    /// Whether the program did little between this measurement and `later` but let go of things.
    pub fn only_shrinks_to(&self, later: &Self) -> bool {
        let mut changes = FxHashMap::<&Class, i64>::default();
        for (measurement, sign) in [(self, -1), (later, 1)] {
            for (class, _, bytes) in measurement.rows.iter().filter(|row| !row.0.internal) {
                *changes.entry(class).or_default() += sign * *bytes as i64;
            }
        }
        let shrinks = |counts: fn(&Class) -> bool, factor: i64| {
            let changes = changes.iter().filter(|(class, _)| counts(class));
            changes.map(|(_, &by)| if by > 0 { by * factor } else { by }).sum::<i64>() <= 0
        };
        shrinks(|_| true, 1) && shrinks(|class| is_programs(&class.library), 8)
    }
}

impl Drop for Measurement {
    fn drop(&mut self) {
        let _ = self.dump.as_ref().map(fs::remove_file);
    }
}

fn is_programs(library: &Option<String>) -> bool {
    library.as_ref().is_some_and(|uri| !uri.starts_with("dart:"))
}

pub fn rows_of(profile: Profile) -> Vec<Row> {
    let members = profile.members.into_iter();
    members.map(|m| (class_of(&m.class), m.instances_current, m.bytes_current)).collect()
}

/// The VM's own classes claim to be in `dart:core`, but have no source.
pub fn class_of(class: &Reference) -> Class {
    let name = if class.name.is_empty() { "(unnamed)" } else { &class.name };
    match (&class.library, &class.location) {
        (Some(library), Some(_)) => Class::new(name).in_library(&library.uri),
        _ => Class::internal(name),
    }
}

/// Gives `work` a dump's graph and its reachable nodes.
pub fn read_live<T>(
    dump: &Path,
    work: impl FnOnce(&Graph, &mut dyn Iterator<Item = tenure_heap::Node>) -> T,
) -> Answer<T> {
    let read = || -> tenure_formats::Result<T> {
        let workspace = Workspace::new(None);
        let graph =
            Dump::open(&workspace, Stream::open(dump)?)?.graph(&workspace, Options::default())?;
        let reach = Reachability::new(&workspace, &graph)?;
        Ok(work(&graph, &mut graph.nodes().filter(|&node| reach.of(node) == Reach::Strong)))
    };
    read().map_err(Failure::refused)
}
