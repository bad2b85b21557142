//! The analyses, on small heaps written out here and on random ones against brute force.

mod diff;
mod dominators;
mod leaks;
mod paths;
mod sketch;
mod storage;
