//! The quirks of real files, each in a small file built here. Real runtimes' dumps are compared
//! with their own tools in the `tenure` crate's tests.

mod collections;
mod damage;
mod dart;
mod hprof;
mod hprof_writer;
mod htrace;
mod packing;
mod reading;
mod v8;
