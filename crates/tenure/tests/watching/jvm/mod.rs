//! Real JVMs, on the programs in `workloads/jvm`.

mod attach;
mod dumps;
mod endings;
mod launching;
mod maven;
mod reports;

use std::process::Command;
use std::sync::LazyLock;

use tenure_test_support::*;

const JDKS: [u32; 2] = [17, 25];
const COLLECTORS: [&str; 4] =
    ["-XX:+UseG1GC", "-XX:+UseParallelGC", "-XX:+UseSerialGC", "-XX:+UseZGC"];

static CLASSES: LazyLock<String> = LazyLock::new(|| {
    let folder = format!("{}/jvm-classes", env!("CARGO_TARGET_TMPDIR"));
    let programs =
        ["ClassHeld", "Crowd", "Endings", "Helper", "Hog", "Leak", "Maze", "Outside"].map(source);
    let mut javac = Command::new(tool("jdk17/bin/javac"));
    Ran::of(javac.args(["-g", "-d", &folder]).args(programs), "").ok();
    folder
});

fn source(program: &str) -> String {
    in_repository(&format!("workloads/jvm/{program}.java"))
}

/// The line of a program that ends in this comment.
fn line_of(program: &str, comment: &str) -> usize {
    let source = std::fs::read_to_string(source(program)).unwrap();
    source.lines().position(|line| line.ends_with(comment)).unwrap() + 1
}

/// `java`, the programs' class path, and `words`.
fn java(jdk: u32, words: &str) -> Vec<&'static str> {
    let start = [tool(&format!("jdk{jdk}/bin/java")), "-cp".into(), CLASSES.clone()];
    let words = start.into_iter().chain(words.split_whitespace().map(String::from));
    words.map(|word| &*word.leak()).collect()
}

/// Each JDK with each collector.
fn every_jvm() -> impl Iterator<Item = (u32, &'static str)> {
    JDKS.into_iter().flat_map(|jdk| COLLECTORS.map(|collector| (jdk, collector)))
}
