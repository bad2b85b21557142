//! Opens the user's browser. The address is printed too, so a failure needs no message.

use std::env;
use std::process::{Command, Stdio};

pub fn open(address: &str) {
    let has_screen = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| env::var_os(name).is_some());
    let program = match env::var_os("BROWSER").filter(|program| !program.is_empty()) {
        Some(program) => program,
        None if cfg!(windows) => "explorer".into(),
        None if cfg!(target_os = "macos") => "open".into(),
        None if has_screen => "xdg-open".into(),
        // It would start a text browser in this terminal.
        None => return,
    };
    let mut command = Command::new(program);
    command.arg(address).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // So that Ctrl-C does not close the browser too.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    std::thread::spawn(move || command.status());
}
