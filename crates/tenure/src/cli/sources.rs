//! What any command reads and how it prints, for the rules that hold for every report.

use std::path::{Path, PathBuf};

use super::Command;

impl Command {
    /// The recordings, folders and dumps that it reports on.
    pub fn sources(&self) -> Vec<&Path> {
        let (report, more): (_, &[PathBuf]) = match self {
            Self::Record(_) | Self::Attach(_) | Self::Dump { .. } => return Vec::new(),
            Self::Redact(_) | Self::Generate { .. } => return Vec::new(),
            #[cfg(unix)]
            Self::GuardDart => return Vec::new(),
            Self::View(args) => return args.sources.iter().map(PathBuf::as_path).collect(),
            Self::Export(args) => return vec![&args.source],
            Self::Timeline(report) | Self::Lifetimes(report) | Self::Strings(report) => {
                (report, &[])
            }
            Self::Report(args) => (&args.report, &[]),
            Self::Leaks(args) => (&args.report, &args.later),
            Self::Check(args) => (&args.leaks.report, &args.leaks.later),
            Self::Histogram(args) => (&args.report, &[]),
            Self::Allocs(args) => (&args.report, &[]),
            Self::Simulate(args) => (&args.report, &[]),
            Self::Top(args) => (&args.report, &[]),
            Self::Path(args) => (&args.report, &[]),
            Self::Inspect(args) => (&args.report, &[]),
            Self::Diff(args) => (&args.report, std::slice::from_ref(&args.new)),
        };
        std::iter::once(&report.source).chain(more).map(PathBuf::as_path).collect()
    }

    /// Whether its output is in another tool's format, which has no room for a word of ours.
    pub fn has_fixed_layout(&self) -> bool {
        match self {
            Self::Histogram(args) => args.classic,
            Self::Allocs(args) => args.classic,
            _ => matches!(self, Self::Export(_)),
        }
    }
}
