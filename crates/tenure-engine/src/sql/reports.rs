//! The tables that are other reports' rows.

use itertools::Itertools;
use tenure_report::recording::allocs::{Allocs, Shown};
use tenure_report::recording::histogram::Histogram;
use tenure_report::{Column, Ranking, Selection};

use super::listed::Listed;
use super::rows::Rows;
use super::schema::{CENSUSES, CLASSES, SITES, Schema};
use crate::{LoadedDump, Result};

pub fn classes_of_dump(dump: &LoadedDump) -> Result<Listed> {
    let all = Selection { limit: None, filter: None };
    let ranking = Ranking { by: Column::Retained, reversed: false, offset: 0 };
    let classes = dump.checked(dump.explorer(None).classes(&all, ranking))?.classes;
    let rows = classes.into_iter().map(|class| {
        let (count, bytes, retained) =
            (class.count.into(), class.bytes.into(), class.retained.into());
        vec![class.name.into(), class.library.into(), count, bytes, retained]
    });
    Ok(Listed::new(&CLASSES, rows))
}

pub fn classes_of_recording(histogram: &Histogram) -> Listed {
    let rows = histogram.classes.iter().map(|it| {
        let names = [it.name.clone().into(), it.library.clone().into()];
        let figures = [
            it.first_count,
            it.first_bytes,
            it.last_count,
            it.last_bytes,
            it.peak_count,
            it.peak_bytes,
        ];
        names.into_iter().chain(figures.map(Into::into)).collect()
    });
    Listed::new(&CENSUSES, rows)
}

pub fn sites(allocs: &Allocs) -> Listed {
    let rows = allocs.sites.iter().flatten().map(|site| {
        let (at, Shown { count, bytes, live_count, live_bytes }) =
            (site.position.clone(), site.tally.into());
        let place = [at.function.into(), at.file.into(), at.line.into()];
        place.into_iter().chain([count, bytes, live_count, live_bytes].map(Into::into)).collect()
    });
    Listed::new(&SITES, rows)
}

/// The answer to no query: what can be asked.
pub fn tables(schemas: &[&Schema]) -> Rows {
    let row = |it: &&Schema| vec![it.name.into(), it.column_names().join(", ").into()];
    let columns = vec!["table".into(), "columns".into()];
    Rows { columns, rows: schemas.iter().map(row).collect(), ..Rows::default() }
}
