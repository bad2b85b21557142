//! Budgets and the verdict, as a gate: what passed, and the evidence for what did not.

mod usage;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
pub use usage::UsageAnalysis;

use crate::Selection;
use crate::class_names::is_short_name;
use crate::growth::Verdict;
use crate::leaks::Leaks;
use crate::words::BudgetKind;

/// How far a size may pass its baseline.
#[derive(Clone, Copy, Debug)]
pub enum Allowance {
    Bytes(u64),
    Share(f64),
}

/// Count and bytes, by name.
pub type ClassUsage = BTreeMap<String, (u64, u64)>;

/// What budgets are held against: a dump's live objects, or the most that a recording had.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub live_bytes: u64,
    /// The classes without objects too. Null if they were not counted.
    pub classes: Option<ClassUsage>,
    /// The heap went on growing after its last census, as when there was no memory for another.
    pub is_census_stale: bool,
    pub partial: bool,
}

#[derive(Debug, Default, Serialize, ts_rs::TS)]
pub struct Check {
    pub passed: bool,
    pub budgets: Vec<Budget>,
    /// Null without `--no-leaks`.
    pub no_leaks: Option<Gate>,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Budget {
    pub kind: BudgetKind,
    pub class: Option<String>,
    pub baseline: Option<u64>,
    pub limit: u64,
    pub actual: u64,
    pub passed: bool,
    /// For the heap, its largest classes. For growth, those that grew most.
    pub evidence: Vec<Contribution>,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Contribution {
    pub name: String,
    pub bytes: u64,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Gate {
    pub passed: bool,
    /// The fingerprints of the leaks that were let pass, which are not among the others.
    pub accepted: Vec<String>,
    /// The verdict without those.
    pub remainder: Verdict,
    #[serde(flatten)]
    pub leaks: Leaks,
}

impl Usage {
    /// Adds up the counts and bytes of namesakes.
    pub fn by_name(classes: impl Iterator<Item = (String, u64, u64)>) -> ClassUsage {
        let mut sums = ClassUsage::new();
        for (name, count, bytes) in classes {
            let sum = sums.entry(name).or_default();
            *sum = (sum.0.saturating_add(count), sum.1.saturating_add(bytes));
        }
        sums
    }

    /// The most of each figure in either of two heaps.
    pub fn most(self, other: Self) -> Self {
        let classes = self.classes.zip(other.classes).map(|(mut most, others)| {
            for (name, (count, bytes)) in others {
                let known = most.entry(name).or_default();
                *known = (known.0.max(count), known.1.max(bytes));
            }
            most
        });
        Self {
            live_bytes: self.live_bytes.max(other.live_bytes),
            classes,
            is_census_stale: self.is_census_stale || other.is_census_stale,
            partial: self.partial || other.partial,
        }
    }

    /// The classes that the heap knows.
    pub fn class_names(&self) -> impl Iterator<Item = &str> {
        self.classes.iter().flatten().map(|class| class.0.as_str())
    }

    pub fn knows(&self, name: &str) -> bool {
        self.class_names().any(|class| is_short_name(name, class))
    }

    /// The count and bytes of the classes that `name` means: those of just that name, or else
    /// those that have it after their package or outer class.
    pub fn of_class(&self, name: &str) -> (u64, u64) {
        // A namesake without objects, such as one of the runtime's, must not hide the others.
        Some(self.named(name)).filter(|exact| exact.0 > 0).unwrap_or_else(|| {
            let meant = self.classes.iter().flatten().filter(|class| is_short_name(name, class.0));
            meant.fold((0, 0), |sum, (_, one)| {
                (sum.0.saturating_add(one.0), sum.1.saturating_add(one.1))
            })
        })
    }

    fn named(&self, name: &str) -> (u64, u64) {
        self.classes.as_ref().and_then(|classes| classes.get(name).copied()).unwrap_or_default()
    }

    /// The classes with the most bytes beyond what they have in `baseline`.
    fn excess(&self, baseline: &Self) -> Vec<Contribution> {
        let grown = self.classes.iter().flatten().map(|(name, (_, bytes))| Contribution {
            name: name.into(),
            bytes: bytes.saturating_sub(baseline.named(name).1),
        });
        let mut grown: Vec<_> = grown.filter(|class| class.bytes > 0).collect();
        grown.sort_by_key(|class| Reverse(class.bytes));
        grown.into_iter().take(3).collect()
    }
}

impl Budget {
    fn new(kind: BudgetKind, limit: u64, actual: u64) -> Self {
        let passed = actual <= limit;
        Self { kind, class: None, baseline: None, limit, actual, passed, evidence: Vec::new() }
    }

    pub fn heap(usage: &Usage, limit: u64) -> Self {
        let evidence = usage.excess(&Usage::default());
        Self { evidence, ..Self::new(BudgetKind::Heap, limit, usage.live_bytes) }
    }

    /// `kind` is `Count` or `Bytes`.
    pub fn class(usage: &Usage, kind: BudgetKind, (class, limit): &(String, u64)) -> Self {
        let (count, bytes) = usage.of_class(class);
        let actual = if kind == BudgetKind::Count { count } else { bytes };
        Self { class: Some(class.clone()), ..Self::new(kind, *limit, actual) }
    }

    pub fn growth(usage: &Usage, baseline: &Usage, allowance: Allowance) -> Self {
        let limit = baseline.live_bytes.saturating_add(match allowance {
            Allowance::Bytes(bytes) => bytes,
            Allowance::Share(share) => (baseline.live_bytes as f64 * share) as u64,
        });
        Self {
            baseline: Some(baseline.live_bytes),
            evidence: usage.excess(baseline),
            ..Self::new(BudgetKind::Growth, limit, usage.live_bytes)
        }
    }
}

impl Gate {
    /// Passes if what is left without the accepted leaks is steady.
    pub fn new(mut leaks: Leaks, selection: &Selection) -> Self {
        leaks.summarise();
        let (remainder, accepted) = (leaks.remainder(), leaks.accepted.iter().cloned().collect());
        let leaks = leaks.select(selection);
        Self { passed: remainder == Verdict::Steady, accepted, remainder, leaks }
    }
}

impl Check {
    pub fn new(budgets: Vec<Budget>, no_leaks: Option<Gate>) -> Self {
        let passed = budgets.iter().all(|budget| budget.passed)
            && no_leaks.as_ref().is_none_or(|gate| gate.passed);
        Self { passed, budgets, no_leaks }
    }
}
