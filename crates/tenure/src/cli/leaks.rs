//! The grammar of `leaks` and `check`.

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::{ArgGroup, Args};
use tenure_report::check::Allowance;

use super::Report;
use super::size::{count, size};

const SOURCE: &str = "A recording's folder, a .tenure file, or the first of one or more dumps";

#[derive(Args)]
#[command(mut_arg("source", |source| source.index(1).help(SOURCE)))]
pub struct Leaks {
    #[command(flatten)]
    pub report: Report,
    /// Later dumps of the same program, in the order that they were taken
    #[arg(index = 2, value_name = "LATER")]
    pub later: Vec<PathBuf>,
    /// Leave out the start of a recording, such as 30s
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub warm_up: Option<Duration>,
}

impl Leaks {
    pub fn warm_up_ms(&self) -> u64 {
        self.warm_up.map_or(0, |time| time.as_millis().try_into().unwrap_or(u64::MAX))
    }
}

#[derive(Args)]
#[command(group = ArgGroup::new("checks").required(true).multiple(true))]
pub struct Check {
    /// Fail unless the verdict is steady
    #[arg(long, group = "checks")]
    pub no_leaks: bool,
    /// Let the leaks pass whose fingerprints are in this file, one a line, with # before comments
    #[arg(long, value_name = "FILE", requires = "no_leaks")]
    pub accept: Option<PathBuf>,
    /// The most that may be live, such as 200MB
    #[arg(long, value_name = "SIZE", value_parser = size, group = "checks")]
    pub max_heap: Option<ByteSize>,
    /// The most objects of a class, such as Session=1000. May be repeated
    #[arg(long, value_name = "CLASS=N", value_parser = |text: &str| class_limit(text, count), group = "checks")]
    pub max_count: Vec<ClassLimit<u64>>,
    /// The most bytes in objects of a class, such as 'byte[]=50MB'. May be repeated
    #[arg(long, value_name = "CLASS=SIZE", value_parser = |text: &str| class_limit(text, size), group = "checks")]
    pub max_bytes: Vec<ClassLimit<ByteSize>>,
    /// Let the budgets on this class pass if the program never loaded it. May be repeated
    #[arg(long, value_name = "CLASS")]
    pub allow_unloaded: Vec<String>,
    /// An earlier recording or dump, whose live size this one's may pass by --max-growth
    #[arg(long, value_name = "SOURCE", group = "checks")]
    pub baseline: Option<PathBuf>,
    /// A size or a share of the baseline, such as 5MB or 10% [default: 10%]
    #[arg(long, value_name = "SIZE|PERCENT", requires = "baseline", value_parser = allowance)]
    pub max_growth: Option<Allowance>,
    /// Show the values and keys on paths, and names that may have come from data
    #[arg(long)]
    pub include_data: bool,
    #[command(flatten)]
    pub leaks: Leaks,
}

#[derive(Clone)]
pub struct ClassLimit<T> {
    pub class: String,
    pub most: T,
}

fn class_limit<T>(
    text: &str,
    parse: fn(&str) -> Result<T, String>,
) -> Result<ClassLimit<T>, String> {
    let (class, most) = text
        .rsplit_once('=')
        .filter(|(class, _)| !class.is_empty())
        .ok_or("expected a class, = and a limit, as in Session=1000")?;
    Ok(ClassLimit { class: class.to_owned(), most: parse(most)? })
}

fn allowance(text: &str) -> Result<Allowance, String> {
    let allowance = match text.strip_suffix('%') {
        Some(percent) => {
            let percent = percent.trim().parse::<f64>().ok();
            let percent = percent.filter(|percent| percent.is_finite() && *percent >= 0.0);
            percent.map(|percent| Allowance::Share(percent / 100.0))
        }
        None => size(text).ok().map(|size| Allowance::Bytes(size.0)),
    };
    allowance
        .ok_or_else(|| "it takes a percentage such as 10% or 0.5%, or a size such as 5MB".into())
}
