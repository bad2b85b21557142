//! A folder of dumps, as a series: oldest first.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use tenure_heap::Provenance;

use super::order::{are_named_in_order, by_names_and_times};
use super::{Reader, is_snapshot, places, recordings_in};
use crate::{Error, Result};

/// Dumps in the order in which to compare them.
#[derive(Default)]
pub struct Series {
    pub dumps: Vec<PathBuf>,
    /// The last dump of each process, to which budgets apply.
    pub latest: Vec<PathBuf>,
    /// Whether the order rests on the files' times, which copying loses.
    pub is_order_guessed: bool,
}

/// What a dump says of itself.
struct Member {
    path: PathBuf,
    format: &'static str,
    provenance: Provenance,
    bytes: u64,
}

impl Series {
    /// Empty unless `source` is a folder with dumps and no recording.
    pub fn in_folder(source: &Path, reader: &Reader) -> Result<Self> {
        if !places::is_folder(source) || !recordings_in(source).is_empty() {
            return Ok(Self::default());
        }
        let files = places::files_in(source).map_err(Error::on("read", source))?;
        let paths = files.into_iter().filter(|path| is_snapshot(path));
        let paths = by_names_and_times(paths.collect());
        if paths.len() < 2 {
            return Ok(Self { latest: paths.clone(), dumps: paths, is_order_guessed: false });
        }
        let members = paths.into_iter().map(|path| Member::read(path, reader)).collect();
        let mut series = Self::default();
        for process in groups(members, Member::may_share_process) {
            let process = by_contents(process);
            let paths: Vec<_> = process.iter().map(|member| member.path.clone()).collect();
            let is_shown = process.windows(2).all(|pair| pair[0].order(&pair[1]).is_some());
            series.is_order_guessed |= !is_shown && !are_named_in_order(&paths);
            series.latest.extend(paths.last().cloned());
            series.dumps.extend(paths);
        }
        Ok(series)
    }
}

impl Member {
    /// One that cannot be read says nothing here. What is wrong is said when it is analysed.
    fn read(path: PathBuf, reader: &Reader) -> Self {
        let census = reader.open(&path).and_then(|dump| dump.census(false));
        let (bytes, about) = census.map(|all| (all.total_bytes(), all.about)).unwrap_or_default();
        Self { path, format: about.format, provenance: about.provenance, bytes }
    }

    fn may_share_process(&self, other: &Self) -> bool {
        self.format == other.format && self.provenance.difference(&other.provenance).is_none()
    }

    fn order(&self, other: &Self) -> Option<Ordering> {
        self.provenance.order(&other.provenance)
    }
}

/// Puts each item in the first group with all of whose members it `belongs`.
fn groups<T>(items: Vec<T>, belongs: impl Fn(&T, &T) -> bool) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| group.iter().all(|other| belongs(&item, other))) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

/// Dumps that show their order among themselves change places to match it.
fn by_contents(members: Vec<Member>) -> Vec<Member> {
    let mut placed = Vec::new();
    for group in groups((0..).zip(members).collect(), |a, b| a.1.order(&b.1).is_some()) {
        let (places, mut members): (Vec<usize>, Vec<_>) = group.into_iter().unzip();
        members.sort_by_key(|member| member.provenance.sequence);
        placed.extend(places.into_iter().zip(members));
    }
    placed.sort_by_key(|&(place, _)| place);
    let mut members: Vec<_> = placed.into_iter().map(|(_, member)| member).collect();

    // A packed or redacted copy of the last dump would pass for a time without growth.
    let is_copy =
        |a: &Member, b: &Member| a.order(b) == Some(Ordering::Equal) && a.bytes == b.bytes;
    if !members.iter().all(|member| is_copy(member, &members[0])) {
        members.dedup_by(|later, earlier| is_copy(later, earlier));
    }
    members
}
