//! What the targets share: each reads its input and then makes every report, since a file that is
//! read without complaint must also be safe to analyse.

mod dumps;
mod events;

pub use dumps::dump;
pub use events::{Events, every_report};

fn show(report: &impl serde::Serialize) {
    serde_json::to_writer(std::io::sink(), report).expect("a report is plain data");
}
