//! `check`: a line for each check, with the evidence under those that failed.

use tenure_report::check::{Budget, Check, Gate};
use tenure_report::growth::Verdict;
use tenure_report::words::BudgetKind;

use crate::text::dump::name;
use crate::text::units::{bytes, count, counted};

pub fn check(report: &Check, has_data: bool) -> String {
    let lines = report.budgets.iter().map(budget).chain(report.no_leaks.iter().map(gate));
    let has_paths = report
        .no_leaks
        .iter()
        .flat_map(|gate| &gate.leaks.leaks)
        .any(|leak| leak.holdings().next().is_some());
    let note = "Values, and names that may be data, are left out. --include-data shows them.\n";
    lines.chain((has_paths && !has_data).then(|| note.into())).collect()
}

fn mark(passed: bool) -> &'static str {
    if passed { "ok  " } else { "FAIL" }
}

fn budget(budget: &Budget) -> String {
    let unit = if budget.kind == BudgetKind::Count { count } else { bytes };
    let (actual, limit) = (unit(budget.actual), unit(budget.limit));
    let subject = match (&budget.class, budget.baseline) {
        (Some(class), _) if budget.actual == 0 => format!("no live object is a {}", name(class)),
        (Some(class), _) if budget.kind == BudgetKind::Count => {
            format!("{actual} × {}", name(class))
        }
        (Some(class), _) => format!("{actual} of {}", name(class)),
        (None, Some(baseline)) => {
            format!("{actual} is live, against {} in the baseline", bytes(baseline))
        }
        (None, None) => format!("{actual} is live"),
    };
    let mut text = format!("{}  {subject}; the limit is {limit}\n", mark(budget.passed));
    let sign = if budget.baseline.is_some() { "+" } else { "" };
    for class in budget.evidence.iter().filter(|_| !budget.passed) {
        text += &format!(
            "      {:>8}  {}\n",
            format!("{sign}{}", bytes(class.bytes)),
            name(&class.name)
        );
    }
    text
}

fn gate(gate: &Gate) -> String {
    let accepted = counted(gate.accepted.len() as u64, "accepted leak");
    let line = match (gate.leaks.verdict, gate.passed) {
        (Verdict::Steady, _) => "no leaks: the verdict is steady".to_owned(),
        (_, true) => format!("no leaks but {accepted}: {}", gate.accepted.join(", ")),
        _ if gate.remainder == Verdict::Inconclusive => {
            "no leaks: there is too little evidence to say so".to_owned()
        }
        _ if gate.accepted.is_empty() => "no leaks: memory keeps growing".to_owned(),
        _ => format!("no leaks: memory keeps growing, besides {accepted}"),
    };
    let evidence =
        if gate.passed { String::new() } else { format!("\n{}", super::leaks(&gate.leaks)) };
    format!("{}  {line}\n{evidence}", mark(gate.passed))
}
