//! The grammar of the commands that read dumps.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{ArgGroup, Args};
use tenure_formats::Layout;

use super::Report;
use super::size::size;
use crate::source::Sharing;

const HEADING: &str = "Reading dumps";

// How to read a dump. A doc comment here would become the help of every command.
#[derive(Args, Clone, Default)]
pub struct Reading {
    /// Stay within this much memory, such as 400MB, by using temporary files
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = HEADING)]
    pub max_memory: Option<ByteSize>,
    /// Count weak and soft references as strong, as Eclipse MAT does
    #[arg(long, help_heading = HEADING)]
    pub all_strong: bool,
    /// HPROF: the bytes of an object's header, of a reference and of alignment, such as 12,4,8
    #[arg(long, value_name = "H,R,A", help_heading = HEADING)]
    pub layout: Option<Layout>,
    /// HPROF: which heap to read, if the file has several [default: 1]
    #[arg(long, value_name = "N", help_heading = HEADING, value_parser = ordinal)]
    pub heap: Option<NonZeroUsize>,
    /// Work out death times again, from the trace that `record --trace` kept
    #[arg(long, help_heading = "Reading traces")]
    pub replay: bool,
    /// Set by the commands whose output is made for sharing.
    #[arg(skip)]
    pub sharing: Option<Sharing>,
}

#[derive(Args)]
pub struct Top {
    /// Show the top of the dominator tree
    #[arg(long)]
    pub tree: bool,
    /// Show only what this object retains
    #[arg(long, value_name = "ID")]
    pub under: Option<String>,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
#[command(group = ArgGroup::new("target").required(true))]
#[command(override_usage = "tenure path [OPTIONS] <SOURCE> <ID | --class <NAME>>")]
pub struct Path {
    #[command(flatten)]
    pub report: Report,
    /// An object's id, such as @123 or 0x7f3a10
    #[arg(group = "target")]
    pub id: Option<String>,
    /// Merge and count the paths to every object of this class
    #[arg(long, group = "target", value_name = "NAME")]
    pub class: Option<String>,
}

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    pub report: Report,
    /// An object's id, such as @123 or 0x7f3a10
    pub id: String,
}

#[derive(Args)]
#[command(mut_arg("source", |old| old.index(1).value_name("OLD").help("The earlier dump")))]
pub struct Diff {
    /// Leave out garbage that had not been collected yet
    #[arg(long)]
    pub live: bool,
    #[command(flatten)]
    pub report: Report,
    /// The later dump
    #[arg(index = 2)]
    pub new: PathBuf,
}

#[derive(Args)]
pub struct Redact {
    /// A dump, or a recording's folder
    pub dump: PathBuf,
    /// Where to write the copy, or - for standard output. It is compressed for .gz and .zst
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// JavaScript and Lua: also replace the property names that seem to be the program's own
    #[arg(long)]
    pub all_keys: bool,
    /// Stay within this much memory, such as 400MB, by using temporary files
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub max_memory: Option<ByteSize>,
    /// HPROF: which heap to copy, if the file has several [default: 1]
    #[arg(long, value_name = "N", value_parser = ordinal)]
    pub heap: Option<NonZeroUsize>,
}

fn ordinal(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "it takes a number from 1")
}
