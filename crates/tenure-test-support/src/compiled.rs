//! Workloads that are compiled once. Each test has its own process, so they are shared as files.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;

use rustix::fs::{FlockOperation, flock};

use crate::{Ran, Sandbox, in_repository, libraries, tool};

/// For tools that end before the optimising compiler has paid for itself.
pub const QUICK_JIT: &str = "-XX:TieredStopAtLevel=1";

/// The folder that the compiler ran in, which is named for all that went into it.
fn compiled(compiler: &str, options: &[&str], sources: &[String]) -> String {
    let (compiler, mut key) = (tool(compiler), DefaultHasher::new());
    (fs::metadata(&compiler).unwrap().modified().unwrap(), &compiler, options).hash(&mut key);
    sources.iter().for_each(|source| (source, fs::read(source).unwrap()).hash(&mut key));
    let folder = libraries().with_file_name(format!("workloads/{:x}", key.finish()));
    fs::create_dir_all(&folder).unwrap();
    let lock = File::open(&folder).unwrap();
    flock(&lock, FlockOperation::LockExclusive).unwrap();
    if !folder.join("done").exists() {
        Ran::of(Command::new(compiler).current_dir(&folder).args(options).args(sources), "").ok();
        File::create(folder.join("done")).unwrap();
    }
    folder.display().to_string()
}

/// A class path with the Java workloads. JDK 8 has only those that are written for it.
pub fn classes(jdk: u32) -> String {
    let folders =
        ["jvm", "leaks", "accept"].map(|name| in_repository(&format!("workloads/{name}")));
    let files = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let mut sources = Vec::from_iter(files.map(|file| file.unwrap().path().display().to_string()));
    let (javac, wanted) = match jdk {
        8 => ("jdk8/bin/javac", &["/ClassHeld.java", "/Planted.java"][..]),
        _ => ("jdk17/bin/javac", &[".java"][..]),
    };
    sources.retain(|path| wanted.iter().any(|end| path.ends_with(end)));
    sources.sort();
    compiled(javac, &["-g", "-encoding", "UTF-8", "-d", "."], &sources)
}

/// `java`, the workloads' class path, and `words`.
pub fn java(jdk: u32, words: &str) -> Vec<&'static str> {
    let start = [tool(&format!("jdk{jdk}/bin/java")), "-cp".into(), classes(jdk)];
    let words = start.into_iter().chain(words.split_whitespace().map(String::from));
    words.map(|word| &*word.leak()).collect()
}

/// What one of the programs in `oracles/visualvm` prints.
pub fn visualvm(sandbox: &Sandbox, oracle: &str, arguments: &[&str]) -> String {
    let library = std::env::var("VISUALVM").unwrap();
    let source = in_repository(&format!("oracles/visualvm/{oracle}.java"));
    let folder = compiled("jdk17/bin/javac", &["-cp", &library, "-d", "."], &[source]);
    let mut java = sandbox.tool("jdk17/bin/java");
    java.env("LC_ALL", "C.UTF-8").args([QUICK_JIT, "-cp", &format!("{library}:{folder}"), oracle]);
    sandbox.output(java.args(arguments))
}

/// A Dart workload as a kernel file. Half the time of a short run from source goes on compiling it.
pub fn dart_kernel(workload: &str) -> String {
    let source = in_repository(&format!("workloads/{workload}"));
    let options =
        ["--suppress-analytics", "compile", "kernel", "--no-link-platform", "-o", "app.dill"];
    compiled("dart/bin/dart", &options, &[source]) + "/app.dill"
}
