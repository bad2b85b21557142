//! Why a process must not be sent SIGUSR1: it would come to harm, or keep a port that we cannot close.

use std::net::{Ipv4Addr, TcpListener, TcpStream};

use rustix::process::Signal;
use tenure_system::Process;

use super::{TIMEOUT, hidden_id};
use crate::runtimes::node::command_line::PERMISSION;
use crate::runtimes::node::source_map::read;

/// Options that name a file with more options.
const FILES: [&str; 3] = ["--env-file", "--env-file-if-exists", "--experimental-config-file"];

pub fn check(process: &Process) -> Result<(), String> {
    let words = options(process);
    let has = |name: &str| words.iter().any(|word| word == name);
    let hides_id = words.windows(2).any(|pair| {
        pair[0].replace('_', "-").ends_with("inspect-publish-uid") && !pair[1].contains("http")
    });
    let why =
        if (has("--permission") || has("--experimental-permission")) && !has("--allow-inspector") {
            return Err(PERMISSION.into());
        } else if !process.catches(Signal::USR1.as_raw()) {
            // Without a handler, the signal would end it.
            "its inspector cannot be opened by a signal"
        } else if !has_loopback() {
            "no connection can be made to 127.0.0.1, so its inspector could not be reached"
        } else if hides_id && !hidden_id::can_be_read(process) {
            "--inspect-publish-uid hides its inspector's address, and we may not read its memory"
        } else {
            return Ok(());
        };
    Err(format!("{why}. Start it under `tenure record`"))
}

/// The names and values of the options that it may have, from wherever Node takes them.
fn options(process: &Process) -> Vec<String> {
    let split = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| c.is_whitespace() || "=:\"'".contains(c));
        words.filter(|word| !word.is_empty()).map(String::from).collect()
    };
    let [command, variables] =
        ["cmdline", "environ"].map(|file| process.strings(file).unwrap_or_default());
    // Node's own options, and perhaps a few of the script's.
    let own = command.windows(2).take_while(|pair| pair.iter().any(|word| word.starts_with('-')));
    let inherited = variables.iter().filter(|variable| variable.starts_with("NODE_OPTIONS="));
    let mut words: Vec<_> =
        own.map(|pair| &pair[1]).chain(inherited).flat_map(|text| split(text)).collect();
    let named = words.windows(2).filter(|pair| FILES.contains(&&*pair[0])).map(|pair| &*pair[1]);
    let has_default = words.iter().any(|word| word == "--experimental-default-config-file");
    let files = named.chain(has_default.then_some("node.config.json"));
    let (root, folder) = (crate::session::root_of(process), process.working_folder());
    let texts =
        Vec::from_iter(files.filter_map(|file| read(root.as_ref().ok()?, &folder.join(file))));
    let lines = texts.iter().flat_map(|text| text.lines());
    words.extend(lines.filter(|line| !line.trim_start().starts_with('#')).flat_map(split));
    words
}

fn has_loopback() -> bool {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
    listener.is_ok_and(|own| {
        own.local_addr().and_then(|to| TcpStream::connect_timeout(&to, TIMEOUT)).is_ok()
    })
}
