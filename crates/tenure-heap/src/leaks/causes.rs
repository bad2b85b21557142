//! One cause is one finding. These give a cluster the holder that is to blame for it, where that is not its own.

use itertools::Itertools;

use super::referrers::ReferrerChain;
use super::stats::ClusterStats;
use super::wrappers::chain_among;
use super::{Held, Holder};
use crate::paths::Abridger;
use crate::{Graph, Node, Result};

/// Fewer may be the applications of one server.
const MIN_REALMS: usize = 3;

/// What several realms each have, and that are held alike, is there because they are.
pub fn blame_realms(graph: &Graph, clusters: &mut [Held]) {
    let realms = clusters.iter().map(|held| &held.1[0]).filter(|one| one.realm(graph).is_some());
    let realms: Vec<_> = realms.cloned().collect();
    let inside = |held: &Held| {
        let is_on_way = |node: Node| held.1[0].path.hops.iter().any(|hop| hop.node == node);
        let realm = realms.iter().find(|realm| is_on_way(realm.node()))?;
        let alike = realms.iter().filter(|other| other.is_like(realm));
        (alike.map(|one| one.node()).unique().count() >= MIN_REALMS).then_some(realm)
    };
    let blamed = clusters.iter().map(|held| {
        let realm = inside(held).filter(|_| held.1[0].realm(graph).is_none())?;
        let is_copy = |other: &Held| {
            other.1[0].is_like(&held.1[0])
                && other.0.bytes >= held.0.bytes / 4
                && inside(other).is_some_and(|it| it.node() != realm.node())
        };
        clusters.iter().any(is_copy).then(|| realm.clone())
    });
    for (at, realm) in blamed.collect_vec().into_iter().enumerate() {
        realm.into_iter().for_each(|realm| clusters[at].1 = vec![realm]);
    }
}

/// Clusters that are held alike, each by another link of a chain of wrappers, are that chain's doing.
pub fn blame_chains(graph: &Graph, clusters: &mut [Held]) -> Result<()> {
    for at in 0..clusters.len() {
        let own = clusters[at].1[0].clone();
        let alike: Vec<_> =
            (0..clusters.len()).filter(|&it| clusters[it].1[0].is_like(&own)).collect();
        let is_several = alike.iter().any(|&it| clusters[it].1[0].node() != own.node());
        if (is_several || clusters[at].0.nested.is_some())
            && own.suspect.is_none()
            && let Some(chain) = own.behind_chain(graph)?
        {
            alike.into_iter().for_each(|it| clusters[it].1 = vec![chain.clone()]);
        } else if let Some(chain) = chain_among(graph, &clusters[at].1)? {
            // The other ways in lead through what the chain keeps, as do the chains that it keeps.
            clusters[at].1 = vec![chain.behind_chain(graph)?.unwrap_or(chain)];
        }
    }
    Ok(())
}

/// For a cluster with no holder of its own: the blamed chain that most `ways` to it lead through.
pub fn chain_above(
    clusters: &[Held],
    abridger: &mut Abridger,
    ways: &[ReferrerChain],
) -> Option<Holder> {
    let chains = clusters.iter().map(|held| &held.1[0]).filter(|it| it.is_chain()).collect_vec();
    chains.first()?;
    let chain_on = |way: &ReferrerChain| {
        let path = abridger.path(way.nodes[0]);
        chains.iter().find(|chain| path.iter().any(|stop| stop.0 == chain.node()))
    };
    let passed = ways.iter().filter_map(chain_on).collect_vec();
    passed.first().filter(|_| 3 * passed.len() >= 2 * ways.len()).map(|&&chain| chain.clone())
}

/// If one of a shared cluster's holders has many more such objects to itself, the cluster is just the
/// part of those that the other holders happen to use.
pub fn drop_borrowers(clusters: &mut [Held]) {
    for at in 0..clusters.len() {
        let (shared, holders) = &clusters[at];
        let count_in = |cluster: &ClusterStats| cluster.count_of(shared.subject.0);
        let alone = clusters.iter().filter(|(other, holders)| {
            let is_alike = other.subject.0 == shared.subject.0 && other.bytes >= shared.bytes / 4;
            let dwarfs = count_in(other) >= count_in(shared) / 4 && other.bytes >= 4 * shared.bytes;
            holders.len() == 1 && (is_alike || dwarfs)
        });
        let mut owners =
            alone.filter_map(|(_, owner)| holders.iter().find(|one| one.is_like(&owner[0])));
        if let Some(owner) = owners.next().cloned() {
            clusters[at].1 = vec![owner];
        }
    }
}
