//! Compiles the libraries that run inside other processes, for this crate to embed.
//!
//! They have no dependencies, so the compiler alone can do it, even under `cargo install`.

use std::env::{var, var_os};
use std::path::PathBuf;
use std::process::Command;

const LIBRARIES: [(&str, &str); 2] =
    [("jvm_agent", "agents/jvm/lib.rs"), ("launcher", "agents/launcher/lib.rs")];

fn main() {
    let out = PathBuf::from(var_os("OUT_DIR").expect("Cargo sets it"));
    let target = var("TARGET").expect("Cargo sets it");
    println!("cargo::rerun-if-changed=agents/jvm");
    println!("cargo::rerun-if-changed=agents/launcher");
    for (name, source) in LIBRARIES {
        let library = out.join(name);
        if var_os("CARGO_CFG_UNIX").is_none() || (name != "jvm_agent" && !target.contains("linux"))
        {
            std::fs::write(library, []).expect("the folder is ours");
            continue;
        }
        let mut rustc = Command::new(var_os("RUSTC").expect("Cargo sets it"));
        rustc.args([source, "--crate-name", name, "--crate-type=cdylib", "--edition=2024"]);
        rustc.args(["--target", &target, "--cap-lints=allow", "-o"]).arg(library);
        rustc.args(["-Copt-level=2", "-Ccodegen-units=1", "-Cpanic=abort", "-Cstrip=symbols"]);
        // Without it the launcher would need unwinding symbols. It takes too long on the agent.
        if name == "launcher" {
            rustc.arg("-Clto");
        }
        if target.contains("musl") {
            rustc.arg("-Ctarget-feature=-crt-static");
        }
        if target.contains("linux") {
            // The JVM keeps pointers to the agent's code.
            rustc.arg("-Clink-arg=-Wl,-z,nodelete");
        }
        if let Ok(linker) = var("RUSTC_LINKER") {
            rustc.arg(format!("-Clinker={linker}"));
        }
        assert!(rustc.status().expect("rustc runs").success(), "cannot compile {source}");
    }
}
