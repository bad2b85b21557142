//! Builds Lua from the `lua-src` crate's sources, with our hooks inserted.

mod edits;
mod hooks;
mod inlining;
mod sources;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    sources::act_as_helper();
    println!("cargo::rerun-if-changed=c");

    let out = PathBuf::from(env::var("OUT_DIR")?);
    let lua = out.join("lua");
    fs::create_dir_all(&lua)?;
    for path in files_in(&sources::find(&out)?)? {
        let name = path.file_name().and_then(|name| name.to_str()).ok_or("unnamed source")?;
        let hooked = edits::apply(hooks::ALL, name, fs::read_to_string(&path)?)?;
        fs::write(lua.join(name), edits::apply(inlining::ALL, name, hooked)?)?;
    }

    let mut build = cc::Build::new();
    // Optimised in every profile: this is the program's interpreter, not code under development.
    build.opt_level(3).std("gnu11").include(&lua).include("c").cargo_metadata(false);
    // GCC would merge the ends of the interpreter's opcodes, which spoils branch prediction.
    build.flag_if_supported("-fno-crossjumping").flag_if_supported("-fno-semantic-interposition");
    build.define("LUA_COMPAT_5_3", None);
    let os = env::var("CARGO_CFG_TARGET_OS")?;
    build.define(if os == "macos" { "LUA_USE_MACOSX" } else { "LUA_USE_LINUX" }, None);
    define_module_paths(&mut build)?;

    build.file(amalgamate(&lua, &out)?);
    for folder in files_in(Path::new("c"))?.iter().filter(|path| path.is_dir()) {
        build.files(c_files_in(folder)?);
    }
    build.try_compile("tenure_lua")?;

    // Whole, because C modules call parts of Lua's API that we never do.
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rustc-link-lib=static:+whole-archive=tenure_lua");
    Ok(())
}

/// Lua as one unit, so that calls between its files are inlined. That pays for some of the hooks.
fn amalgamate(lua: &Path, out: &Path) -> Result<PathBuf> {
    // The headers are read once, so what each file would define for them has to come first.
    let mut text = "#include \"lprefix.h\"\n".to_owned();
    text += &["LUA_CORE", "LUA_LIB", "ltable_c", "lvm_c"]
        .map(|name| format!("#define {name}\n"))
        .concat();
    for path in c_files_in(lua)? {
        text += &format!("#include \"{}\"\n", path.file_name().unwrap_or_default().display());
    }
    let unit = out.join("all_of_lua.c");
    fs::write(&unit, text)?;
    Ok(unit)
}

fn c_files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = files_in(folder)?;
    paths.retain(|path| path.extension() == Some("c".as_ref()));
    Ok(paths)
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        paths.push(entry?.path());
    }
    paths.sort();
    Ok(paths)
}

/// Lua alone looks only under /usr/local. Add where distributions install modules, in the order
/// that Debian's `lua5.4` has.
fn define_module_paths(build: &mut cc::Build) -> Result<()> {
    let multiarch = format!("/usr/lib/{}-linux-gnu", env::var("CARGO_CFG_TARGET_ARCH")?);
    let scripts = ["/usr/local/share", "/usr/local/lib", "/usr/share"]
        .map(|root| format!("{root}/lua/5.4/?.lua;{root}/lua/5.4/?/init.lua;"))
        .concat();
    let libraries = ["/usr/local/lib", &multiarch, "/usr/lib", "/usr/lib64"]
        .map(|root| format!("{root}/lua/5.4/?.so;"))
        .concat();
    build.define("LUA_PATH_DEFAULT", &*format!("\"{scripts}./?.lua;./?/init.lua\""));
    let last = "/usr/local/lib/lua/5.4/loadall.so;./?.so";
    build.define("LUA_CPATH_DEFAULT", &*format!("\"{libraries}{last}\""));
    Ok(())
}
