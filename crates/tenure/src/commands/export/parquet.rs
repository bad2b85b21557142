//! A folder of tables, for DuckDB or Spark. `docs/export.md` describes their columns.

use std::io::{self, Write};
use std::path::Path;

use tenure_engine::sql::schema;
use tenure_engine::{LoadedDump, SCHEMA, Source};
use tenure_formats::export::parquet::Cell::{self, Number, Text};
use tenure_formats::export::parquet::Table;
use tenure_heap::{Column, Edge, Label, Link, Node, Reach, Retention, TreeRow};
use tenure_report::words::ReferenceKind;

use super::tables::{self, TABLES, columns};
use crate::destination;
use crate::destination::Kind::Parquet;
use crate::error::{Error, Result};

const OBJECTS: &str = "objects.parquet";
const EDGES: &str = "edges.parquet";
/// How many ids or labels are read from the dump at once.
const BATCH: usize = 1 << 19;

/// For a function whose outer error is the source's, and whose inner one is the output's.
macro_rules! written {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Ok(Err(error)),
        }
    };
}

pub fn write(source: Source, folder: &Path, include_data: bool) -> Result<()> {
    let from = source.path.clone();
    if folder == Path::new("-") {
        return Err(Error::on("export", &from)(
            "parquet is a folder of files, so name one with -o",
        ));
    }
    if source.kind() != tenure_engine::Kind::Dump {
        if folder.join(EDGES).exists() {
            return Err(Error::on("write", folder)("it holds the export of a dump"));
        }
        destination::folder(folder)?;
        return destination::write(Parquet, &folder.join(OBJECTS), &from, |out| lives(source, out));
    }
    // Otherwise new objects could end up beside edges that cannot be replaced.
    let file = |table: &schema::Schema| folder.join(format!("{}.parquet", table.name));
    Parquet.claim(&folder.join(EDGES))?;
    for (table, _) in TABLES {
        Parquet.claim(&file(table))?;
    }
    let heap = source.load()?;
    destination::folder(folder)?;
    let ids = heap.checked(ids(&heap))?;
    destination::write(Parquet, &folder.join(OBJECTS), &from, |out| {
        Ok(heap.checked(objects(&heap, &ids, out))?)
    })?;
    destination::write(Parquet, &folder.join(EDGES), &from, |out| {
        Ok(heap.checked(edges(&heap, &ids, out))?)
    })?;
    drop(ids);
    heap.workspace.begin("Writing the other tables", 0);
    let metadata = [&metadata(&heap)[..], &[("data", include_data.to_string())]].concat();
    TABLES.into_iter().try_for_each(|(table, data)| {
        let hidden = if include_data { Some(&[][..]) } else { data };
        destination::write(Parquet, &file(table), &from, |out| {
            tables::write(&heap, table, hidden, &metadata, out)
        })
    })
}

fn number<'a>(value: impl Into<u64>) -> Cell<'a> {
    Number(Some(value.into()))
}

fn lives(source: Source, out: impl Write) -> Result<io::Result<()>> {
    let mut table = written!(Table::new(out, &columns(&schema::LIVES)));
    let provenance = written!(super::each_object(source, |row| {
        table.row(&[
            number(row.id),
            Text(Some(row.class)),
            number(row.bytes),
            Number(row.count),
            Text(Some(row.function)),
            Text(row.file),
            Number(row.line.map(u64::from)),
            Number(row.born),
            Number(row.died_earliest),
            Number(row.died),
            Number(row.freed),
            Number(row.alive.map(u64::from)),
        ])
    })?);
    let schema = ("schema", SCHEMA.to_string());
    Ok(table.finish(&[&[schema], &provenance.facts[..]].concat()))
}

fn metadata(heap: &LoadedDump) -> [(&str, String); 3] {
    let about = &heap.graph.about;
    let partial = about.damage.is_some().to_string();
    [("schema", SCHEMA.to_string()), ("format", about.format.into()), ("partial", partial)]
}

fn ids(heap: &LoadedDump) -> tenure_heap::Result<Column<u64>> {
    let mut ids = Column::new(&heap.workspace, heap.graph.node_count())?;
    let mut nodes = (0..ids.len() as u32).map(Node);
    for batch in ids.chunks_mut(BATCH) {
        batch
            .copy_from_slice(&heap.graph.details.ids(&Vec::from_iter(nodes.by_ref().take(BATCH)))?);
    }
    Ok(ids)
}

fn objects(heap: &LoadedDump, ids: &[u64], out: impl Write) -> tenure_heap::Result<io::Result<()>> {
    let (graph, Retention { tree, reach }) = (&heap.graph, heap.retention()?);
    heap.workspace.begin("Writing objects", ids.len() as u64);
    let mut table = written!(Table::new(out, &columns(&schema::OBJECTS)));
    let mut write = |place: TreeRow, dominator: Option<u32>, extra: u64| {
        let node = tree.node(place);
        table.row(&[
            number(ids[node.index()]),
            Text(Some(&graph.class(node).name)),
            number(graph.sizes.get(node) + extra),
            number(tree.retained(place) + extra),
            Number(dominator.map(|dominator| ids[dominator as usize])),
            Text(Some(match reach.of(node) {
                Reach::Strong => "strong",
                Reach::WeakOnly => "weak",
                Reach::Unreachable => "unreachable",
            })),
        ])
    };
    // The root takes the bytes that belong to no object, so that the column adds up to the heap.
    let (mut outcome, mut rows) = (write(TreeRow::ROOT, None, graph.about.unattributed_bytes), 0);
    tree.descend(&heap.workspace, |place, dominator| {
        if outcome.is_ok() && !graph.is_left_out(tree.node(place)) {
            outcome = write(place, dominator.or(Some(Node::ROOT.0)), 0);
        }
        rows += 1;
        heap.workspace.tick(rows);
        tree.node(place).0
    })?;
    Ok(outcome.and_then(|()| table.finish(&metadata(heap))))
}

fn edges(heap: &LoadedDump, ids: &[u64], out: impl Write) -> tenure_heap::Result<io::Result<()>> {
    let graph = &heap.graph;
    heap.workspace.begin("Writing references", graph.edges.targets.len() as u64);
    let mut table = written!(Table::new(out, &columns(&schema::EDGES)));
    let mut all = graph.nodes().flat_map(|source| {
        let real = graph
            .edges
            .leaving(source)
            .filter(|&(_, to, link)| (to, link) != (Node::ROOT, Link::BROKEN));
        real.map(move |(edge, ..)| (source, edge))
    });
    loop {
        let batch: Vec<(Node, Edge)> = all.by_ref().take(BATCH).collect();
        if batch.is_empty() {
            return Ok(table.finish(&metadata(heap)));
        }
        for (&(source, edge), label) in batch.iter().zip(graph.details.labels(graph, &batch)?) {
            let (name, index) = match label {
                Label::Name(name) => (Some(graph.details.name(name)), None),
                Label::Index(index) => (None, Some(index.into())),
            };
            let link = graph.edges.link(edge);
            written!(table.row(&[
                number(ids[source.index()]),
                number(ids[graph.edges.target(edge).index()]),
                Text(Some(ReferenceKind::from(link.kind()).name())),
                Text(name.as_deref()),
                Number(index),
                number(!link.is_strong()),
            ]));
        }
        heap.workspace.advance(batch.len() as u64);
    }
}
