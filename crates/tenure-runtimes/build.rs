//! Compiles the libraries that run inside other processes, for this crate to embed.
//!
//! Each folder of `agents` with a `lib.rs` is one, and is left in `OUT_DIR` under the folder's name.
//! They have no dependencies, so the compiler alone can do it, even under `cargo install`.

use std::env::{var, var_os};
use std::path::PathBuf;
use std::process::Command;

fn main() {
    let out = PathBuf::from(var_os("OUT_DIR").expect("Cargo sets it"));
    let target = var("TARGET").expect("Cargo sets it");
    println!("cargo::rerun-if-changed=agents");
    let folders = std::fs::read_dir("agents").expect("it is in the package").flatten();
    for folder in folders.filter(|folder| folder.path().join("lib.rs").exists()) {
        let (name, source) = (folder.file_name(), folder.path().join("lib.rs"));
        let library = out.join(&name);
        if var_os("CARGO_CFG_UNIX").is_none() || (name != "jvm" && !target.contains("linux")) {
            std::fs::write(library, []).expect("the folder is ours");
            continue;
        }
        let mut rustc = Command::new(var_os("RUSTC").expect("Cargo sets it"));
        rustc.arg(&source).arg("--crate-name").arg(&name);
        rustc.args(["--crate-type=cdylib", "--edition=2024"]);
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
            // A runtime keeps pointers to its agent's code.
            rustc.arg("-Clink-arg=-Wl,-z,nodelete");
            // Before glibc 2.34, `dlsym` is not in libc itself.
            rustc.arg("-ldl");
        }
        if let Ok(linker) = var("RUSTC_LINKER") {
            rustc.arg(format!("-Clinker={linker}"));
        }
        assert!(rustc.status().expect("rustc runs").success(), "cannot compile {source:?}");
    }
}
