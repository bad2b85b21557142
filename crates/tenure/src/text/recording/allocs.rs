//! `allocs`, by site and as a tree.

use tenure_report::recording::allocs::{Allocs, Direction, Node, Order, Shown, Tally};

use super::{BAR, amount, code_position, heading, known, survival};
use crate::text::chart::bar;
use crate::text::table::Column::{Left, Right};
use crate::text::table::{Table, indent};
use crate::text::units::{bytes, count, counted};

pub fn alloc_sites(report: &Allocs) -> String {
    let Some(sites) = &report.sites else { return summary(report) };
    let max = sites.first().map_or(0, |site| report.order.figure(&site.tally));
    let mut table = Table::new(&[
        Right("Live"),
        Right("Objects"),
        Right("Total"),
        Right("Objects"),
        Left(""),
        Left("Site"),
    ]);
    for site in sites {
        let Shown { count: objects, bytes: size, live_count, live_bytes } = site.tally.into();
        let user = site.user_frame.as_ref().and_then(|frame| frame.location());
        table.row([
            known(live_bytes, bytes),
            known(live_count, count),
            known(size, bytes),
            known(objects, count),
            bar(report.order.figure(&site.tally), max, BAR),
            code_position(&site.position)
                + &user.map(|user| format!(" ← {user}")).unwrap_or_default(),
        ]);
    }
    format!("{}\n{}", summary(report), table.render(report.omitted))
}

pub fn alloc_tree(report: &Allocs) -> String {
    let Some(root) = &report.tree else { return summary(report) };
    let name = match report.direction {
        Direction::TopDown => "Callers, then what they call (↻ recursion folded)",
        Direction::BottomUp => "Sites, then their callers",
    };
    let mut table = Table::new(&[
        Right("Live"),
        Right("Self"),
        Right("Total"),
        Right("Self"),
        Right("Objects"),
        Left(""),
        Left(name),
    ]);
    add_node(&mut table, root, 0, report, report.order.figure(&root.total));
    format!("{}\n{}", summary(report), table.render(0))
}

fn add_node(table: &mut Table, node: &Node, depth: usize, report: &Allocs, max: u64) {
    // Seen from below, a site allocates all of its total itself, and its callers none.
    let own_tally = match (report.direction, depth) {
        (Direction::TopDown, _) => node.own,
        (Direction::BottomUp, 1) => node.total,
        (Direction::BottomUp, _) => Tally::default(),
    };
    let own = |size| if own_tally.is_empty() { String::new() } else { known(size, bytes) };
    let (indent, all, part) = (indent(depth), Shown::from(node.total), Shown::from(own_tally));
    let gap =
        if node.skipped > 0 { format!("… {} more … ", node.skipped) } else { String::new() };
    table.row([
        known(all.live_bytes, bytes),
        own(part.live_bytes),
        known(all.bytes, bytes),
        own(part.bytes),
        known(all.count, count),
        bar(report.order.figure(&node.total), max, BAR / 2),
        format!(
            "{indent}{gap}{}{}",
            code_position(&node.position),
            if node.recursive { " ↻" } else { "" }
        ),
    ]);
    node.children.iter().for_each(|child| add_node(table, child, depth + 1, report, max));
}

fn summary(report: &Allocs) -> String {
    let heading = heading(&report.recording, report.coverage);
    let Some(total) = report.total else {
        return format!("{heading}\n{}\n", report.unavailable.unwrap_or_default());
    };
    let (shown, advice) = (Shown::from(total), report.advice.unwrap_or_default());
    if total.lacks_total {
        let (live, when) =
            (amount(shown.live_count, total.live_bytes), survival(&report.recording));
        return format!("{heading}\nAbout {live} is {when}.\n{advice}\n");
    }
    if total.lacks_live {
        let all = amount(shown.count, total.bytes);
        return format!("{heading}\nAbout {all} was allocated. What is alive was not recorded.\n");
    }
    if !total.is_counted() {
        return format!(
            "{heading}\nAbout {} is alive, unless the dead were kept too.\n{advice}\n",
            bytes(total.bytes)
        );
    }
    let order = match report.order {
        Order::Live => "live bytes (--sort bytes ranks by total)",
        Order::Bytes => "total bytes",
        Order::Count => "total objects",
    };
    format!(
        "{heading}\n{} ({}) allocated; {} ({}) {}.\nRanked by {order}.\n",
        counted(total.count, "object"),
        bytes(total.bytes),
        count(total.live_count),
        bytes(total.live_bytes),
        survival(&report.recording),
    )
}
