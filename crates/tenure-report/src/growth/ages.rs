//! What a recording can say about how old the parts of its last heap are.

use std::collections::HashMap;

use itertools::Itertools;

use super::Growth;
use super::censuses::Censuses;
use super::site_search::SiteSearch;
use crate::recording::CodePosition;

/// The facts by which a part of a growing heap can be judged alone, where there is no baseline.
#[derive(Debug, Default)]
pub struct Ages {
    /// What the heap held besides what keeps growing, if that has kept its pace from the start.
    pub settled_bytes: u64,
    /// The sites that gained anything in the last third, each with the user's frame if it is a library's.
    pub sites: Vec<(CodePosition, Option<CodePosition>)>,
    /// What each class gained since a census near the start of the last third, if there was one.
    pub classes: Option<HashMap<String, u64>>,
}

impl Ages {
    pub(super) fn new(search: SiteSearch, censuses: &Censuses, growth: &Growth) -> Self {
        let (catalog, all) = (&search.run.catalog, search.all);
        let busy = all.iter().filter(|site| search.rise(site, 2.0 / 3.0) > 0.0);
        let classes = censuses.gains(growth.late_bytes);
        let classes = classes.filter(|&(gain, _)| growth.is_comparable(gain) && !growth.released);
        let names = catalog.classes.iter().map(|class| class.name.clone());
        let latest = growth.live_bytes.last().copied().unwrap_or(0);
        Self {
            settled_bytes: latest.saturating_sub(growth.late_bytes.saturating_mul(3)),
            sites: busy
                .map(|it| (catalog.site_position(it.site), catalog.user_frame(it.heaviest)))
                .collect(),
            classes: classes.map(|(_, gains)| names.zip(gains).into_grouping_map().sum()),
        }
    }
}
