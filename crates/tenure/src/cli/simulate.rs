//! The grammar of `simulate`.

use clap::Args;

use super::Report;

#[derive(Args)]
#[command(mut_arg("filter", |arg| arg.help("Run only the models whose name matches")))]
pub struct Simulate {
    #[command(flatten)]
    pub report: Report,
    /// Heap sizes, such as 4MB,16MB [default: 1.5, 2.5, 4 and 8 times the peak live size]
    #[arg(long, value_name = "SIZES", value_delimiter = ',', value_parser = size)]
    pub heap_sizes: Vec<u64>,
    /// Nursery sizes [default: 1/16, 1/4 and all of the peak live size]
    #[arg(long, value_name = "SIZES", value_delimiter = ',', value_parser = size)]
    pub nursery_sizes: Vec<u64>,
    /// Collect at the ticks at which the recording's own collector did
    #[arg(long, conflicts_with_all = ["heap_sizes", "nursery_sizes"])]
    pub as_recorded: bool,
    /// Also show the answers if deaths were noticed only once in this many bytes of allocation
    #[arg(long, value_name = "BYTES", value_parser = size)]
    pub granularity: Option<u64>,
}

fn size(text: &str) -> Result<u64, String> {
    match super::size::size(text)?.0 {
        0 => Err("the size must be at least one byte".into()),
        bytes => Ok(bytes),
    }
}
