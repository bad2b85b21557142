//! Works out whether `record` was asked to run Lua, and how.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::error::{Error, Result};
use crate::output;

const OUR_VERSION: &str = "5.4";

pub struct LuaCommand {
    pub words: Vec<OsString>,
    /// Templates to append to `package.path`.
    pub more_paths: String,
}

impl LuaCommand {
    /// `None` unless `command` starts with the interpreter, a `.lua` file, or a script whose first
    /// line names Lua.
    pub fn of(command: &[OsString]) -> Result<Option<Self>> {
        let (first, arguments) = (Path::new(&command[0]), &command[1..]);
        if let Some(version) = lua_version(&first.to_string_lossy()) {
            return Ok(Some(Self { words: command.to_vec(), more_paths: modules_of(version) }));
        }

        let is_lua = first.extension() == Some("lua".as_ref());
        let on_path = (!first.is_file() && !is_lua).then(|| tenure_system::find_command(first));
        let script = on_path.flatten().unwrap_or_else(|| first.into());
        let line = match first_line(&script) {
            Err(_) if !is_lua => return Ok(None),
            line => line.map_err(Error::on("run", &script))?,
        };
        let shebang: Vec<_> = line.strip_prefix("#!").unwrap_or("").split_whitespace().collect();
        let version = shebang.iter().find_map(|word| lua_version(word));
        if version.is_none() && !is_lua && !line.starts_with("\x1bLua") {
            return Ok(None);
        }

        // A script called `-x.lua` must not pass for an option.
        let guard = script.to_string_lossy().starts_with('-').then(|| "--".into());
        let words = [OsString::from("lua")].into_iter().chain(guard).chain([script.into()]);
        Ok(Some(Self {
            words: words.chain(arguments.iter().cloned()).collect(),
            more_paths: modules_of(version.unwrap_or(OUR_VERSION)),
        }))
    }
}

/// The version that an interpreter's name asks for, if it is one of Lua's names.
fn lua_version(program: &str) -> Option<&'static str> {
    let name = program.rsplit('/').next()?;
    match name.strip_prefix("lua")?.trim_start_matches('-') {
        "" | "5.4" | "54" => Some(OUR_VERSION),
        "5.1" | "51" => Some("5.1"),
        "5.2" | "52" => Some("5.2"),
        "5.3" | "53" => Some("5.3"),
        _ => None,
    }
}

/// Distributions often install a portable program's modules for just the version that it names.
fn modules_of(version: &str) -> String {
    if version == OUR_VERSION {
        return String::new();
    }
    output::notice(&format!("the program asks for Lua {version}; running it on Lua {OUR_VERSION}"));
    ["/usr/local/share", "/usr/share"]
        .map(|root| format!("{root}/lua/{version}/?.lua;{root}/lua/{version}/?/init.lua"))
        .join(";")
}

fn first_line(script: &Path) -> io::Result<String> {
    // Looking into a pipe would take the program's first bytes away from it.
    let kind = script.metadata()?.file_type();
    if !kind.is_file() && !kind.is_dir() {
        return Ok("#!lua".into());
    }
    let mut head = Vec::new();
    File::open(script)?.take(256).read_to_end(&mut head)?;
    let text = String::from_utf8_lossy(&head);
    Ok(text.trim_start_matches('\u{feff}').lines().next().unwrap_or("").into())
}
