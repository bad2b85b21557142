//! Finds the folder in which `lua-src` keeps Lua 5.4.
//!
//! The crate does not say, but it does pass the paths to a compiler. So this program runs itself
//! as a child that asks the crate to build, with this same program as the compiler.

use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

use crate::Result;

/// Set in both helpers: the file in which the stand-in compiler leaves the folder's path.
const ANSWER: &str = "TENURE_LUA_SOURCES_ANSWER";
const ASK: &str = "--ask-lua-src";

pub fn find(out: &Path) -> Result<PathBuf> {
    let (answer, this) = (out.join("lua-sources"), env::current_exe()?);
    let _ = fs::remove_file(&answer);
    let child = Command::new(&this)
        .arg(ASK)
        .env(ANSWER, &answer)
        .env(format!("CC_{}", env::var("TARGET")?), &this)
        .env_remove("RUSTC_WRAPPER")
        .output()?;
    let folder = fs::read_to_string(&answer).map_err(|_| {
        format!("lua-src did not show its sources: {}", String::from_utf8_lossy(&child.stderr))
    })?;
    Ok(folder.into())
}

/// Returns only in the real build script.
pub fn act_as_helper() {
    let Some(answer) = env::var_os(ANSWER) else { return };
    for argument in env::args_os().skip(1).map(PathBuf::from) {
        if argument == Path::new(ASK) {
            let _ = lua_src::Build::new().try_build(lua_src::Lua54);
        } else if argument.ends_with("lapi.c") {
            let folder = argument.parent().unwrap_or(&argument);
            let _ = fs::write(&answer, folder.as_os_str().as_encoded_bytes());
        }
    }
    process::exit(1);
}
