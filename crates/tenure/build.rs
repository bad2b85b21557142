//! Lua's C modules expect to find its API in the program that loads them.

fn main() {
    // Without this, a change to any test would build the command again.
    println!("cargo::rerun-if-changed=build.rs");
    let flag = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("windows") => return,
        Ok("macos") => "-export_dynamic",
        _ => "--export-dynamic",
    };
    println!("cargo::rustc-link-arg-bins=-Wl,{flag}");
}
