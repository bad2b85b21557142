//! `tenure record` on Lua programs, and the reports on what it records.
#![cfg(unix)]

mod dumps;
mod ending;
mod faults;
mod names;
mod pool;
mod released;
mod reports;
mod stock;
mod termination;
mod traces;
mod verdicts;
