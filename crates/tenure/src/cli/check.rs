//! The grammar of `check`, and its file of accepted leaks.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::{ArgGroup, Args};
use tenure_engine::{Checks, Question, Request, Sharing, parse_size};
use tenure_report::check::Allowance;

use super::options::Common;
use super::reports::Leaks;
use crate::error::{Error, Result};

#[derive(Args)]
#[command(group = ArgGroup::new("checks").required(true).multiple(true))]
pub struct Check {
    /// Fail unless the verdict is steady
    #[arg(long, group = "checks")]
    no_leaks: bool,
    /// Let the leaks pass whose fingerprints are in this file, one a line, with # before comments
    #[arg(long, value_name = "FILE", requires = "no_leaks")]
    accept: Option<PathBuf>,
    /// The most that may be live, such as 200MB
    #[arg(long, value_name = "SIZE", value_parser = parse_size, group = "checks")]
    max_heap: Option<ByteSize>,
    /// The most objects of a class, such as Session=1000. May be repeated
    #[arg(long, value_name = "CLASS=N", value_parser = count_limit, group = "checks")]
    max_count: Vec<(String, u64)>,
    /// The most bytes in objects of a class, such as 'byte[]=50MB'. May be repeated
    #[arg(long, value_name = "CLASS=SIZE", value_parser = bytes_limit, group = "checks")]
    max_bytes: Vec<(String, u64)>,
    /// Let the budgets on this class pass if the program never loaded it. May be repeated
    #[arg(long, value_name = "CLASS")]
    allow_unloaded: Vec<String>,
    /// An earlier recording or dump, whose live size this one's may pass by --max-growth
    #[arg(long, value_name = "SOURCE", group = "checks")]
    baseline: Option<PathBuf>,
    /// A size or a share of the baseline, such as 5MB or 10% [default: 10%]
    #[arg(long, value_name = "SIZE|PERCENT", requires = "baseline", value_parser = allowance)]
    max_growth: Option<Allowance>,
    /// Show the values and keys on paths, and names that may have come from data
    #[arg(long)]
    include_data: bool,
    #[command(flatten)]
    leaks: Leaks,
}

impl Check {
    pub fn translate(mut self) -> Result<(Request, Common)> {
        self.leaks.common.reading.sharing = (!self.include_data).then(Sharing::default);
        let json = self.leaks.common.json;
        Ok(self.leaks.translate(Question::Check(Checks {
            no_leaks: self.no_leaks,
            accepted: self.accept.as_deref().map(fingerprints).transpose()?.unwrap_or_default(),
            max_heap: self.max_heap.map(|size| size.0),
            max_count: self.max_count,
            max_bytes: self.max_bytes,
            allow_unloaded: self.allow_unloaded,
            baseline: self.baseline,
            max_growth: self.max_growth,
            explains_passes: json,
        })))
    }
}

type Parsed<T> = std::result::Result<T, &'static str>;

fn count_limit(text: &str) -> Parsed<(String, u64)> {
    let (class, max) = class_and_limit(text)?;
    Ok((
        class.into(),
        max.parse().map_err(|_| "it takes a whole number in digits alone, such as 1000")?,
    ))
}

fn bytes_limit(text: &str) -> Parsed<(String, u64)> {
    let (class, max) = class_and_limit(text)?;
    Ok((class.into(), parse_size(max)?.0))
}

fn class_and_limit(text: &str) -> Parsed<(&str, &str)> {
    let parts = text.rsplit_once('=').filter(|(class, _)| !class.is_empty());
    parts.ok_or("expected a class, = and a limit, as in Session=1000")
}

fn allowance(text: &str) -> Parsed<Allowance> {
    let allowance = match text.strip_suffix('%') {
        Some(percent) => {
            let percent = percent.trim().parse::<f64>().ok();
            let percent = percent.filter(|percent| percent.is_finite() && *percent >= 0.0);
            percent.map(|percent| Allowance::Share(percent / 100.0))
        }
        None => parse_size(text).ok().map(|size| Allowance::Bytes(size.0)),
    };
    allowance.ok_or("it takes a percentage such as 10% or 0.5%, or a size such as 5MB")
}

/// The first word of each line. The rest, and a line that begins with `#`, is for people.
fn fingerprints(path: &Path) -> Result<Vec<String>> {
    let bytes = std::fs::read(path).map_err(Error::on("read", path))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
    let lines = (1..).zip(text.split_terminator(['\n', '\r']));
    let words = lines
        .filter_map(|(at, line)| Some((at, line.split('#').next()?.split_whitespace().next()?)));
    words
        .map(|(line, word)| {
            match word.len() == 12 && word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                true => Ok(word.to_ascii_lowercase()),
                false => Err(Error::on("read", path)(format!(
                    "line {line} begins with {word}, and a fingerprint is 12 hexadecimal digits"
                ))),
            }
        })
        .collect()
}
