//! Stacks with figures: pprof's `profile.proto`, and the folded lines that flame graphs are made of.

use std::collections::HashMap;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use flate2::write::GzEncoder;
use tenure_engine::Source;
use tenure_formats::History;
use tenure_formats::export::varint;
use tenure_report::profile::{Profile, ProfileAnalysis};
use tenure_report::recording::CodePosition;
use tenure_report::recording::allocs::{Order, Tally};

use crate::cli::options::Figure;
use crate::destination::{self, Kind};
use crate::error::{Error, Result};
use crate::output;
use crate::text::printable;

/// A mapping that says that the names are all here, so that pprof looks for no binary: id 1, with
/// `has_functions`, `has_filenames` and `has_line_numbers`.
pub const MAPPING: &[u8] = &[3 << 3 | 2, 8, 1 << 3, 1, 7 << 3, 1, 8 << 3, 1, 9 << 3, 1];

fn read(source: Source) -> Result<Profile> {
    if source.has_stacks() {
        let path = source.path.clone();
        let (stacks, all) = (Some(History::Stacks), Default::default());
        let analysed = source.analyse(stacks, all, ProfileAnalysis::default())?;
        return analysed.report.map_err(Error::on("export", &path));
    }
    let heap = source.load()?;
    Ok(heap.checked(Profile::of_dump(&heap.workspace, &heap.graph))?)
}

pub fn folded(source: Source, weight: Option<Figure>, to: &Path) -> Result<()> {
    let (from, profile) = (source.path.clone(), read(source)?);
    let total = &profile.total;
    let (order, known) = match weight {
        None if total.live_bytes.is_none() => {
            output::notice("the recording has no deaths, so the figures are bytes allocated");
            (Order::Bytes, total.bytes)
        }
        None | Some(Figure::Live) => (Order::Live, total.live_bytes),
        Some(Figure::Bytes) => (Order::Bytes, total.bytes),
        Some(Figure::Count) => (Order::Count, total.count),
    };
    known
        .ok_or_else(|| Error::on("export", &from)("it lacks the figure that --weight asks for"))?;
    let name = |place: &CodePosition| {
        let at = place.location().map_or(String::new(), |location| format!(" ({location})"));
        printable(&format!("{}{at}", place.function_at_line())).replace(';', ":")
    };
    let names: Vec<_> = profile.frames.iter().map(name).collect();
    destination::write(Kind::Folded, to, &from, |out| {
        let mut samples = profile.samples().filter(|(own, _)| order.figure(own) > 0);
        Ok(samples.try_for_each(|(own, frames)| {
            let names: Vec<_> = frames.iter().rev().map(|&frame| &*names[frame]).collect();
            writeln!(out, "{} {}", names.join(";"), order.figure(&own))
        }))
    })
}

pub fn pprof(source: Source, to: &Path) -> Result<()> {
    if to == Path::new("-") && io::stdout().is_terminal() {
        return Err(Error::on("export", &source.path)("pprof is binary, so name a file with -o"));
    }
    let (from, bytes) = (source.path.clone(), pprof_of(source)?);
    destination::write(Kind::Pprof, to, &from, |out| Ok(out.write_all(&bytes)))
}

pub fn pprof_of(source: Source) -> Result<Vec<u8>> {
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed
        .write_all(&encode(&read(source)?).0)
        .and_then(|()| packed.finish())
        .map_err(Error::Output)
}

/// The numbers are those of the fields in `profile.proto`. Ids count from 1.
fn encode(profile: &Profile) -> Message {
    let (mut out, mut strings) = (Message::default(), vec![String::new()]);
    let mut known = HashMap::from([(String::new(), 0)]);
    let mut text = |text: &str| {
        *known.entry(printable(text).into_owned()).or_insert_with_key(|text| {
            strings.push(text.clone());
            strings.len() as u64 - 1
        })
    };
    // Go's names, which Pyroscope and Parca go by too. The last is the one that pprof shows first.
    let total = &profile.total;
    let kinds = [
        ("alloc_objects", "count", total.count),
        ("alloc_space", "bytes", total.bytes),
        ("inuse_objects", "count", total.live_count),
        ("inuse_space", "bytes", total.live_bytes),
    ];
    for (name, unit, _) in kinds.iter().filter(|kind| kind.2.is_some()) {
        out.bytes(1, &Message::of(&[(1, text(name)), (2, text(unit))]).0);
    }
    for (Tally { count, bytes, live_count, live_bytes, .. }, frames) in profile.samples() {
        let figures = [count, bytes, live_count, live_bytes].into_iter().zip(&kinds);
        let figures: Vec<_> =
            figures.filter_map(|(figure, kind)| kind.2.and(Some(figure))).collect();
        if figures.iter().any(|&figure| figure > 0) {
            let mut sample = Message::default();
            sample.packed(1, frames.iter().map(|&frame| frame as u64 + 1));
            sample.packed(2, figures);
            out.bytes(2, &sample.0);
        }
    }
    out.0.extend(MAPPING);
    for (id, CodePosition { function, file, line }) in (1..).zip(&profile.frames) {
        let mut location = Message::of(&[(1, id), (2, 1)]);
        location.bytes(4, &Message::of(&[(1, id), (2, line.unwrap_or(0).into())]).0);
        out.bytes(4, &location.0);
        let (name, file) = (text(function), text(file.as_deref().unwrap_or_default()));
        out.bytes(5, &Message::of(&[(1, id), (2, name), (4, file)]).0);
    }
    out.bytes(11, &Message::of(&[(1, text("space")), (2, text("bytes"))]).0);
    strings.iter().for_each(|string| out.bytes(6, string.as_bytes()));
    out.0.extend(Message::of(&[(10, profile.duration_ms.saturating_mul(1_000_000))]).0);
    out
}

/// A protocol buffer.
#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn of(numbers: &[(u8, u64)]) -> Self {
        let mut message = Self::default();
        for &(field, number) in numbers {
            message.0.push(field << 3);
            varint(&mut message.0, number);
        }
        message
    }

    fn bytes(&mut self, field: u8, bytes: &[u8]) {
        self.0.push(field << 3 | 2);
        varint(&mut self.0, bytes.len() as u64);
        self.0.extend(bytes);
    }

    fn packed(&mut self, field: u8, numbers: impl IntoIterator<Item = u64>) {
        let mut bytes = Vec::new();
        numbers.into_iter().for_each(|number| varint(&mut bytes, number));
        self.bytes(field, &bytes);
    }
}
