//! The arguments of `record` and `attach`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::{Args, ValueEnum};
use tenure_recorder::DumpOn;
#[cfg(unix)]
use tenure_runtimes::{Feature, command_help, option_help};

use tenure_engine::parse_size;

const LUA: &str = "Lua only";
const OTHERS: &str = "Runtimes other than Lua";
#[cfg(unix)]
const STABLE_IDS: &str =
    "give each object the same id in every dump. The program stops while one is written";

#[derive(Args)]
pub struct Record {
    /// When to dump the heap: any of start, exit, oom, peak, gc[:N], size:BYTES, rss:BYTES|PERCENT,
    /// every:TIME and signal, or none [default: peak,exit, unless the program would notice]
    #[arg(long, value_name = "EVENTS")]
    #[allow(rustdoc::broken_intra_doc_links)]
    pub dump_on: Option<DumpOn>,
    #[command(flatten)]
    pub common: Common,
    #[cfg_attr(unix, arg(help = option_help(Feature::Track,
        "see every allocation, not samples. About ten times as slow")))]
    #[arg(long, conflicts_with_all = ["sample_interval", "totals"], help_heading = OTHERS)]
    pub track: bool,
    #[cfg_attr(unix, arg(help = option_help(Feature::TraceClass,
        "keep allocation stacks for this class; may be repeated")))]
    #[arg(long, value_name = "NAME", help_heading = OTHERS)]
    pub trace_class: Vec<String>,
    /// The kind of dump to write [default: heapsnapshot]
    #[arg(long, value_enum, value_name = "FORMAT", help_heading = LUA)]
    pub dump_format: Option<DumpFormat>,
    /// Make allocations fail when the heap would pass this size
    #[arg(long, value_name = "BYTES", value_parser = parse_size, help_heading = LUA)]
    pub memory_limit: Option<ByteSize>,
    /// Also keep the complete heap trace: every store and root
    #[arg(long, help_heading = LUA)]
    pub trace: bool,
    /// Check every death time against brute force (slow: it marks the heap at every allocation)
    #[arg(long, help_heading = LUA)]
    pub verify: bool,
    #[cfg_attr(unix, arg(help = command_help()))]
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct Attach {
    #[cfg_attr(unix, arg(help = option_help(Feature::Attach, "a running process. With none, they are listed")))]
    pub pid: Option<u32>,
    /// How long to watch, as in 30s or 5m [default: until Ctrl-C]
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub duration: Option<Duration>,
    /// When to dump the heap, as for `record`. Here `exit` is the end of watching [default: exit, and
    /// baselines to compare it with]
    #[arg(long, value_name = "EVENTS")]
    pub dump_on: Option<DumpOn>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Dump {
    /// The process id of the program, or of `tenure record`. With none, the programs are listed
    pub pid: Option<u32>,
    /// The folder for the dump, unless it is being recorded [default: a new one under ./tenure-out]
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    #[cfg_attr(unix, arg(help = option_help(Feature::StableIds, STABLE_IDS)))]
    #[arg(long)]
    pub stable_ids: bool,
}

#[derive(Args, Default)]
pub struct Common {
    /// The folder to fill [default: a new one under ./tenure-out]
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// The most that one heap's dumps may take. Old gc and every dumps give way to new ones [default: 10GB, or half of the free disk]
    #[arg(long, value_name = "BYTES", value_parser = parse_size)]
    pub dump_limit: Option<ByteSize>,
    /// Run this command on each new dump and profile, with its path as one more argument. No shell is used
    #[arg(long, value_name = "COMMAND", value_parser = words)]
    pub on_dump: Option<Words>,
    /// Write NAME.pb.gz, a profile for pprof, this often
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub pprof_every: Option<Duration>,
    /// Write the interval updates to FILE as they happen, as JSON lines
    #[arg(long, value_name = "FILE")]
    pub stats_stream: Option<PathBuf>,
    /// Print no closing report and no status line
    #[arg(short, long)]
    pub quiet: bool,
    /// Compress dumps with zstd
    #[arg(long, help_heading = OTHERS)]
    pub compress: bool,
    /// The percentage of the run that censuses and forced collections may take; 0 for none
    #[arg(long, value_name = "PCT", default_value = "5", value_parser = share, help_heading = OTHERS)]
    pub pause_budget: f64,
    #[cfg_attr(unix, arg(help = option_help(Feature::SampleInterval,
        "the mean bytes allocated between two samples. Fewer is more precise, and slower")))]
    #[arg(long, value_name = "BYTES", value_parser = interval, help_heading = OTHERS)]
    pub sample_interval: Option<u64>,
    #[cfg_attr(unix, arg(help = option_help(Feature::Totals,
        "sample all that is allocated, in place of what stays alive")))]
    #[arg(long, help_heading = OTHERS)]
    pub totals: bool,
    #[cfg_attr(unix, arg(help = option_help(Feature::StableIds, STABLE_IDS)))]
    #[arg(long, help_heading = OTHERS)]
    pub stable_ids: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DumpFormat {
    /// For Tenure and Chrome DevTools
    Heapsnapshot,
    /// For VisualVM and Eclipse MAT
    Hprof,
}

/// A command that exists, and its arguments.
#[derive(Clone)]
pub struct Words(pub Vec<String>);

fn words(text: &str) -> Result<Words, String> {
    let words = shlex::split(text).ok_or("it has a quote that is not closed")?;
    let command = words.first().ok_or("it takes a command")?;
    tenure_system::find_command(command.as_ref())
        .ok_or(format!("there is no command {command}"))?;
    Ok(Words(words))
}

fn share(percent: &str) -> Result<f64, &'static str> {
    let percent = percent.trim_end_matches('%').parse::<f64>().ok();
    let percent = percent.filter(|percent| (0.0..=100.0).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or("it takes a percentage from 0 to 100")
}

fn interval(text: &str) -> Result<u64, &'static str> {
    let bytes = text.parse().ok().map(|ByteSize(bytes)| bytes);
    bytes.filter(|bytes| (16..=1 << 30).contains(bytes)).ok_or("it takes a size from 16 to 1GiB")
}

/// A bare number is seconds.
fn time(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds
        .or_else(|| humantime::parse_duration(text).ok())
        .ok_or("it takes a time, as in 30s or 5m")
}
