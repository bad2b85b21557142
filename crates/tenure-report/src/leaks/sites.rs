//! The site at which a finding's objects were allocated, where something shows that they were.

use std::cmp::Reverse;

use itertools::Itertools;
use tenure_heap::{Accumulation, Graph};

use super::{Allocation, Leak};
use crate::growth::{GrowingSite, Growth};
use crate::recording::CodePosition;
use crate::recording::replay::RUNTIME_SITE;
use crate::words::SiteBasis;

const MAX_CLASSES: usize = 4;

pub(super) fn allocation(site: &GrowingSite, basis: SiteBasis) -> Allocation {
    let (position, user_frame) = (site.position.clone(), site.user_frame.clone());
    Allocation { position, user_frame, callers: Vec::new(), basis }
}

/// What the dump says, or else the site that adds most to the leak. A site is known to add to it if it
/// surely adds more bytes than the `rest` of the heap gains: of one of the leak's `classes`, or of all classes
/// (`None`) where samples have none. There a constructor's name tells its class.
pub(super) fn site_of(
    leak: &Leak,
    classes: &[&str],
    Growth { sites, busy_sites, .. }: &Growth,
    rest: impl Fn(Option<&str>) -> u64,
) -> Option<Allocation> {
    if let Some(exact) = &leak.allocated_at {
        let is_it = |site: &CodePosition| site.location() == exact.position.location();
        // The objects that describe a leak may be too small a part of it for their site to be listed.
        let user_frame = || busy_sites.iter().find(|site| is_it(&site.0))?.1.clone();
        return Some(match sites.iter().find(|site| is_it(&site.position)) {
            Some(site) => allocation(site, exact.basis),
            None => Allocation { user_frame: user_frame(), ..exact.clone() },
        });
    }
    // The runtime's own frames are no place to look.
    let sites = Vec::from_iter(sites.iter().filter(|site| site.position.function != RUNTIME_SITE));
    let of_class = |class: &str| {
        let added = |site: &GrowingSite| {
            let made = site.classes.iter().find(|made| made.0 == class)?.1;
            let bytes =
                site.least_growth_bytes as f64 * made as f64 / site.held_bytes.max(made) as f64;
            (bytes as u64).checked_sub(rest(Some(class)) + 1)
        };
        sites.iter().copied().filter(|site| added(site).is_some()).max_by_key(|site| added(site))
    };
    // Samples can be biased, as for arrays that change their kind, and then add up to more than there is.
    let sampled: u64 = sites.iter().map(|site| site.growth_bytes).sum();
    let whole = rest(None) + leak.growth_bytes.unwrap_or(0);
    let scale = (whole as f64 / sampled.max(1) as f64).min(1.0);
    let classless = || sites.iter().copied().filter(|site| site.classes.is_empty());
    let by_size = || {
        // Of a site whose objects were let go, only the commonest class is known.
        let made = |it: &GrowingSite| it.class.clone().unwrap_or(it.position.function.clone());
        let constructor = classless().find(|it| leak.class == Some(made(it)));
        constructor.or_else(|| {
            classless().find(|site| site.least_growth_bytes as f64 * scale > rest(None) as f64)
        })
    };
    let by_class = classes.iter().find_map(|class| of_class(class));
    let by_class = by_class.map(|site| allocation(site, SiteBasis::Class));
    by_class.or_else(|| by_size().map(|site| allocation(site, SiteBasis::Size)))
}

impl Leak {
    /// Whether this is its site, or is in a method of the class whose static field holds it.
    pub(super) fn is_fed_by(&self, site: &GrowingSite) -> bool {
        let owner = self.holding.holder.as_ref().and_then(|name| Some(name.split_once('.')?.0));
        self.allocated_at.as_ref().is_some_and(|it| it.position == site.position)
            || owner.is_some() && site.position.function.rsplit('.').nth(1) == owner
    }
}

/// The class that describes an accumulation, and then the others, the largest first. Only those
/// whose samples tell their site.
pub(super) fn classes_of<'a>(graph: &'a Graph, found: &Accumulation) -> Vec<&'a str> {
    let others =
        found.classes.iter().sorted_by_key(|&(&class, total)| (Reverse(total.bytes), class));
    let all = std::iter::once(&found.class).chain(others.map(|(class, _)| class));
    let names = all.map(|&class| &*graph.classes[class as usize].name);
    names.filter(|name| !graph.about.rules.recycled.matches(name)).take(MAX_CLASSES).collect()
}

#[test]
fn a_site_whose_samples_are_too_many_is_not_given_to_a_second_leak() {
    let site = |function: &str, growth_bytes: u64| GrowingSite {
        position: CodePosition::of_function(function),
        user_frame: None,
        class: None,
        count: None,
        held_bytes: 3 * growth_bytes,
        growth_bytes,
        least_growth_bytes: growth_bytes / 10 * 8,
        stack: Vec::new(),
        classes: Vec::new(),
        is_users: true,
    };
    let mut growth = Growth::default();
    growth.sites.extend([site("watch", 9400), site("Audit", 1600)]);
    let found = |class: &str, gain: u64| {
        let leak = Leak { class: Some(class.into()), growth_bytes: Some(gain), ..Leak::default() };
        site_of(&leak, &[], &growth, |_| 7100 - gain).map(|it| it.position.function)
    };
    assert_eq!(found("Function", 5600).as_deref(), Some("watch"));
    assert_eq!(found("Audit", 1500).as_deref(), Some("Audit"));
    assert_eq!(found("Object", 1500), None);
}
