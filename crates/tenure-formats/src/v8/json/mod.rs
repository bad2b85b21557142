//! As much JSON as these files need. A general parser would be ten times slower on their arrays
//! of integers, refuse their lone surrogates, and give nothing for a file that was cut off.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod commas;
mod integers;
mod reader;
mod table;

pub use reader::Reader;
pub use table::Table;
