use rustc_hash::FxHashMap;
use tenure_heap::{Texts, Workspace};

use super::header::Header;
use super::json::{Reader, Table};
use crate::error::unless_cut;
use crate::{Error, Input, Result};

/// The top-level keys of a file, in whatever order they came.
pub struct Sections {
    pub header: Option<Header>,
    pub nodes: Table,
    pub edges: Table,
    pub locations: Table,
    pub strings: Texts,
    pub has_all_strings: bool,
    /// Where the value of each key begins.
    pub offsets: FxHashMap<Vec<u8>, u64>,
    /// The file ends inside the JSON.
    pub is_cut: bool,
}

/// A file that has what a snapshot needs, or was cut off after some nodes.
#[derive(Clone, Copy)]
pub struct SnapshotFile<'a> {
    pub workspace: &'a Workspace,
    pub input: &'a Input,
    pub sections: &'a Sections,
    pub header: &'a Header,
}

impl Sections {
    pub fn read(workspace: &Workspace, input: &Input) -> Result<Self> {
        workspace.begin("Scanning", input.len());
        let mut sections = Self {
            header: None,
            nodes: Table::default(),
            edges: Table::default(),
            locations: Table::default(),
            strings: Texts::new(workspace)?,
            has_all_strings: false,
            offsets: FxHashMap::default(),
            is_cut: false,
        };
        let mut reader = Reader::new(input, 0);
        sections.is_cut = unless_cut(sections.read_keys(workspace, &mut reader))?.is_none();
        if !sections.is_cut && unless_cut(reader.peek())?.is_some() {
            bail_at!(reader.at, "more follows the end of the JSON");
        }
        Ok(sections)
    }

    fn read_keys(&mut self, workspace: &Workspace, reader: &mut Reader) -> Result<()> {
        reader.expect(b'{')?;
        let mut key = Vec::new();
        while reader.next_item(b'}', self.offsets.is_empty())? {
            reader.key(&mut key)?;
            if self.offsets.insert(key.clone(), reader.at).is_some() {
                bail_at!(reader.at, "the key \"{}\" comes twice", key.escape_ascii());
            }
            match &key[..] {
                b"snapshot" => self.header = Some(Header::read(reader)?),
                // In a CPU profile these are objects.
                b"nodes" if reader.holds_objects()? => reader.skip()?,
                b"nodes" => self.nodes.scan(workspace, reader)?,
                b"edges" => self.edges.scan(workspace, reader)?,
                b"locations" => self.locations.scan(workspace, reader)?,
                b"strings" => self.read_strings(workspace, reader)?,
                _ => reader.skip()?,
            }
        }
        Ok(())
    }

    fn read_strings(&mut self, workspace: &Workspace, reader: &mut Reader) -> Result<()> {
        reader.expect(b'[')?;
        let mut text = Vec::new();
        while reader.next_item(b']', self.strings.count() == 0)? {
            reader.string(&mut text)?;
            self.strings.push(workspace, &text)?;
        }
        self.has_all_strings = true;
        Ok(())
    }

    pub fn offset(&self, key: &str) -> Option<u64> {
        self.offsets.get(key.as_bytes()).copied()
    }

    pub fn is_profile(&self) -> bool {
        self.header.is_none() && self.offset("head").is_some()
    }

    pub fn snapshot<'a>(
        &'a self,
        workspace: &'a Workspace,
        input: &'a Input,
    ) -> Result<SnapshotFile<'a>> {
        let has = |key| self.offset(key).is_some();
        let missing = ["snapshot", "nodes", "edges", "strings"].into_iter().find(|key| !has(key));
        match (&self.header, missing) {
            _ if self.is_profile() => Err(Error::Foreign {
                what: "a sampling profile, which has no objects",
                advice: "`tenure allocs` shows what it holds",
            }),
            (None, _) if has("timeDeltas") => Err(Error::Foreign {
                what: "a CPU profile",
                advice: "Tenure reads heap snapshots and heap profiles",
            }),
            (Some(header), _) if self.is_cut || missing.is_none() => {
                Ok(SnapshotFile { workspace, input, sections: self, header })
            }
            _ if self.is_cut => Err(Error::CutOff { offset: input.len() }),
            (_, missing) => {
                let key = missing.unwrap_or("snapshot");
                bail_at!(input.len(), "the JSON ends with no \"{key}\", so it is no heap snapshot")
            }
        }
    }
}
