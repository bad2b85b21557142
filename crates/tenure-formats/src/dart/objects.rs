use tenure_heap::{Column, EdgeKind, Edges, Hold, Link, List, Node, Sizes, Workspace};

use super::classes::DartClass;
use super::reader::{Payload, Reader};
use crate::error::unless_cut;
use crate::{Error, Input, Result};

/// Objects that a debugger has looked at are listed here, which does not keep them alive.
const DEBUGGER_LIST: &[u8] = b"object id";
const DEBUGGER_ROOT: Link = Link::new(EdgeKind::Handle, Hold::Weak);

/// Object 1 is the root, so each node is one less than its id. Null references keep their place
/// among the edges, since a field is known by its position.
pub struct Objects {
    pub class_of: Column<u32>,
    pub sizes: Sizes,
    pub edges: Edges,
    /// Where each object's payload is in the file.
    pub payloads: Column<u64>,
    pub hashes: Column<u32>,
    /// The main port of each isolate.
    pub ports: Vec<i64>,
    pub bytes: u64,
    pub external_bytes: u64,
    /// What is missing, if the file is cut off.
    pub lost: Option<&'static str>,
}

struct Rows {
    class_of: List<u32>,
    sizes: List<u16>,
    large: Vec<(Node, u64)>,
    payloads: List<u64>,
    first: List<u32>,
    targets: List<u32>,
    links: List<u8>,
    ports: Vec<i64>,
    bytes: u64,
}

impl Objects {
    pub fn read(
        workspace: &Workspace,
        input: &Input,
        reader: &mut Reader,
        classes: &[DartClass],
    ) -> Result<Self> {
        let (references, claimed) = (reader.number()?, reader.number()?);
        Error::check_limits(claimed, references)?;
        // An object takes at least four bytes of the file, and a reference one.
        let left = input.len() - reader.at;
        let (nodes, edges) = (claimed.min(left / 4) as usize, references.min(left) as usize);
        let mut rows = Rows {
            class_of: List::new(workspace, nodes)?,
            sizes: List::new(workspace, nodes)?,
            large: Vec::new(),
            payloads: List::new(workspace, nodes)?,
            first: List::new(workspace, nodes + 1)?,
            targets: List::new(workspace, edges)?,
            links: List::new(workspace, edges)?,
            ports: Vec::new(),
            bytes: 0,
        };
        rows.first.push(0);
        workspace.begin("Reading objects", nodes as u64);
        let all =
            (0..claimed).try_for_each(|_| rows.read_object(workspace, reader, classes, claimed));
        let mut lost =
            unless_cut(all)?.is_none().then_some("objects, so live ones may seem unreachable");
        let count = rows.class_of.len();
        match (count, lost) {
            (0, Some(_)) => return Err(Error::CutOff { offset: input.len() }),
            (0, None) => bail_at!(reader.at, "there are no objects, not even a root"),
            _ => {}
        }
        // The format allows a count that is too high.
        if rows.targets.len() as u64 > references {
            let found = rows.targets.len();
            bail_at!(
                reader.at,
                "its counts disagree: the header says {references} references, and there are {found}"
            );
        }

        let (mut hashes, mut external_bytes) = (Column::new(workspace, count)?, 0);
        if lost.is_none()
            && unless_cut(read_tail(reader, input.len(), &mut external_bytes, &mut hashes))?
                .is_none()
        {
            lost = Some("identity hashes, so `diff` goes by totals");
            hashes.fill(0);
        }
        let mut edges = Edges {
            first: rows.first.into_column(),
            targets: rows.targets.into_column(),
            links: rows.links.into_column(),
        };
        edges.targets.truncate(edges.first[count] as usize);
        edges.links.truncate(edges.first[count] as usize);
        for (target, link) in edges.targets.iter_mut().zip(edges.links.iter_mut()) {
            if *target as usize >= count {
                (*target, *link) = (Node::ROOT.0, Link::BROKEN.0);
            }
        }
        let sizes = Sizes::new(rows.sizes.into_column(), rows.large)?;
        let (class_of, payloads) = (rows.class_of.into_column(), rows.payloads.into_column());
        let (ports, bytes) = (rows.ports, rows.bytes);
        Ok(Self { class_of, sizes, edges, payloads, hashes, ports, bytes, external_bytes, lost })
    }
}

impl Rows {
    fn read_object(
        &mut self,
        workspace: &Workspace,
        reader: &mut Reader,
        classes: &[DartClass],
        objects: u64,
    ) -> Result<()> {
        let start = reader.at;
        let (class_index, size, payload) = (reader.number()?, reader.number()?, reader.at);
        let no_class = || {
            Error::at(start, format!("an object has class {class_index} of {}", classes.len() - 1))
        };
        let class = classes.get(class_index as usize).ok_or_else(no_class)?;
        let mut is_debugger = false;
        match (reader.payload()?, class.rest.kind()) {
            (Payload::Name(name), EdgeKind::Handle) => {
                is_debugger = name.starts_with(DEBUGGER_LIST)
            }
            (Payload::Name(name), EdgeKind::Stack) => self.ports.extend(port(name)),
            _ => {}
        }
        self.bytes = self.bytes.saturating_add(size);
        for position in 0..reader.number()? {
            let (at, target) = (reader.at, reader.number()?);
            if target > objects {
                bail_at!(at, "a reference leads to object {target} of {objects}");
            }
            self.targets.reserve(workspace, 1)?;
            self.links.reserve(workspace, 1)?;
            self.targets.push((target as u32).wrapping_sub(1));
            self.links.push(if is_debugger { DEBUGGER_ROOT.0 } else { class.link(position).0 });
        }
        Error::check_limits(0, self.targets.len() as u64)?;
        workspace.tick(self.class_of.len());
        self.sizes.push(Sizes::cell(Node(self.class_of.len() as u32), size, &mut self.large));
        self.class_of.push(class_index as u32);
        self.payloads.push(payload);
        self.first.push(self.targets.len() as u32);
        Ok(())
    }
}

/// Older VMs write an isolate's name in its place.
fn port(name: &[u8]) -> Option<i64> {
    str::from_utf8(name).ok()?.parse().ok().filter(|&port| port != 0)
}

fn read_tail(reader: &mut Reader, end: u64, external: &mut u64, hashes: &mut [u32]) -> Result<()> {
    for _ in 0..reader.number()? {
        let (_, bytes, _) = (reader.number()?, reader.number()?, reader.text()?);
        *external = external.saturating_add(bytes);
    }
    // Early versions of the format end here.
    if reader.at < end {
        for hash in hashes {
            *hash = reader.number()? as u32;
        }
    }
    if reader.at < end {
        bail_at!(reader.at, "its counts disagree: more follows the last object that it counts");
    }
    Ok(())
}
