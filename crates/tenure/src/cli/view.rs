//! The grammar of `view`, and of `report`, which can write the same page to a file.

use std::path::PathBuf;

use clap::Args;
use tenure_engine::{Filters, Question, Request};

use super::options::{Common, Reading, WarmUp};

#[derive(Args)]
pub struct View {
    /// Recordings' folders, .tenure files, dumps or profiles. Give dumps in the order they were taken
    #[arg(required = true, value_name = "SOURCE")]
    pub sources: Vec<PathBuf>,
    /// Show source lines, from the files under this folder that the recording names
    #[arg(long, value_name = "DIR")]
    pub source_root: Option<PathBuf>,
    /// Listen on this port of 127.0.0.1 [default: any that is free]
    #[arg(long)]
    pub port: Option<u16>,
    /// Print the address, and do not open a browser
    #[arg(long)]
    pub no_open: bool,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Summary {
    /// Write the findings and charts as one file that works offline, or - for standard output
    #[arg(long, value_name = "FILE", conflicts_with_all = ["json", "limit", "filter", "warm_up"])]
    pub html: Option<PathBuf>,
    /// With --html: include source lines, from the files under this folder that the recording names
    #[arg(long, value_name = "DIR", requires = "html")]
    pub source_root: Option<PathBuf>,
    /// With --html: include the values and keys on paths, and names that may have come from data
    #[arg(long, requires = "html")]
    pub include_data: bool,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub start: WarmUp,
}

impl Summary {
    pub fn request(&self) -> Request {
        let filters = Filters { warm_up: self.start.warm_up, ..Filters::default() };
        self.common.request(Question::Report {}, filters)
    }
}
