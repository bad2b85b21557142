//! Real JVMs, on the programs in `workloads/jvm`.

mod archives;
mod attach;
mod dumps;
mod endings;
mod findings;
mod launching;
mod maven;
mod pauses;
mod reports;

use tenure_test_support::*;

const JDKS: [u32; 2] = [17, 25];
const COLLECTORS: [&str; 4] =
    ["-XX:+UseG1GC", "-XX:+UseParallelGC", "-XX:+UseSerialGC", "-XX:+UseZGC"];

fn source(program: &str) -> String {
    in_repository(&format!("workloads/jvm/{program}.java"))
}

/// The line of a program that ends in this comment.
fn line_of(program: &str, comment: &str) -> usize {
    let source = std::fs::read_to_string(source(program)).unwrap();
    source.lines().position(|line| line.ends_with(comment)).unwrap() + 1
}

/// Each JDK with each collector.
fn every_jvm() -> impl Iterator<Item = (u32, &'static str)> {
    jdks(JDKS).flat_map(|jdk| COLLECTORS.map(|collector| (jdk, collector)))
}
