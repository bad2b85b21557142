//! The random number by which our own recorder marks all dumps of one heap, in either format.

use tenure_heap::{Agreement, Evidence};

pub fn evidence(run: Option<u64>) -> Evidence {
    Evidence::new("runs that they were recorded in", Agreement::EXACT, run.map(|run| ((), run)))
}
