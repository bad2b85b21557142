//! Writers for other tools' formats.

pub mod parquet;
