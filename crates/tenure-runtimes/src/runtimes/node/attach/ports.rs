//! Tells the inspector's port from the program's own, to which we send nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};

use tenure_system::Process;

const DEFAULT_PORT: u16 = 9229;

/// What each of a process's descriptors referred to at one time.
pub struct Descriptors(BTreeMap<u32, PathBuf>);

impl Descriptors {
    pub fn of(process: &Process) -> Self {
        let entries = fs::read_dir(process.file("fd")).into_iter().flatten().flatten();
        let entries = entries.filter_map(|entry| {
            Some((entry.file_name().to_str()?.parse().ok()?, entry.path().read_link().ok()?))
        });
        Self(entries.collect())
    }

    /// Those through which other threads wake an event loop.
    pub fn wake_ups(&self) -> Vec<u32> {
        self.of_kind("anon_inode:[eventfd]").map(|(descriptor, _)| descriptor).collect()
    }

    fn of_kind(&self, kind: &str) -> impl Iterator<Item = (u32, &PathBuf)> {
        let all = self.0.iter().map(|(&descriptor, file)| (descriptor, file));
        all.filter(move |(_, file)| is_kind(file, kind))
    }
}

fn is_kind(file: &Path, kind: &str) -> bool {
    file.as_os_str().as_encoded_bytes().starts_with(kind.as_bytes())
}

/// The word after `key` in each line of what the kernel says about a descriptor.
fn facts(process: &Process, descriptor: u32, key: &str) -> Vec<String> {
    let text = fs::read_to_string(process.file(&format!("fdinfo/{descriptor}")));
    let lines = text.iter().flat_map(|text| text.lines());
    lines
        .filter_map(|line| Some(line.strip_prefix(key)?.split_whitespace().next()?.into()))
        .collect()
}

/// Whether a loop has yet to answer this wake-up.
pub fn is_unread(process: &Process, wake_up: u32) -> bool {
    facts(process, wake_up, "eventfd-count:").iter().any(|count| count != "0")
}

/// The port that the user has opened as the inspector, if any.
pub fn opened_by_user(process: &Process) -> Option<SocketAddr> {
    let words = ["cmdline", "environ"].map(|file| process.strings(file).unwrap_or_default());
    let words = words.concat().join(" ");
    let options = words.split(' ').filter_map(|word| word.split_once("--inspect"));
    let mut ports = options.filter_map(|(_, value)| value.rsplit(['=', ':']).next()?.parse().ok());
    let (port, now) = (ports.next_back().unwrap_or(DEFAULT_PORT), Descriptors::of(process));
    let sockets: Vec<_> = now.of_kind("socket:").map(|(_, file)| file).collect();
    listening(process, &sockets).into_iter().find(|address| address.port() == port)
}

/// The new ports of event loops that are new too, as the inspector's is. A loop is known by its pipe
/// for signals, since the numbers of descriptors are used again.
pub fn opened_since(process: &Process, before: &Descriptors) -> BTreeSet<SocketAddr> {
    let (now, old) = (Descriptors::of(process), BTreeSet::from_iter(before.0.values()));
    let watched_by = |(poller, _)| -> Vec<&PathBuf> {
        let descriptors = facts(process, poller, "tfd:");
        descriptors.iter().filter_map(|number| now.0.get(&number.parse().ok()?)).collect()
    };
    let mut loops: Vec<_> = now.of_kind("anon_inode:[eventpoll]").map(watched_by).collect();
    // Some sandboxes do not say what a loop watches.
    if loops.iter().all(Vec::is_empty) {
        loops = vec![now.of_kind("socket:").map(|(_, file)| file).collect()];
    }
    loops.retain(|files| !files.iter().any(|file| is_kind(file, "pipe:") && old.contains(file)));
    let mut sockets = loops.concat();
    sockets.retain(|file| is_kind(file, "socket:") && !old.contains(file));
    listening(process, &sockets)
}

/// The TCP ports that these sockets of the process listen on, as we would reach them.
fn listening(process: &Process, sockets: &[&PathBuf]) -> BTreeSet<SocketAddr> {
    const LISTEN: &str = "0A";
    if sockets.is_empty() {
        return BTreeSet::new();
    }
    let tables = ["net/tcp", "net/tcp6"].map(|table| fs::read_to_string(process.file(table)));
    let rows = tables.iter().flatten().flat_map(|table| table.lines());
    rows.filter_map(|row| {
        let fields: Vec<_> = row.split_whitespace().collect();
        let socket = PathBuf::from(format!("socket:[{}]", fields.get(9)?));
        let is_listening = fields[3] == LISTEN && sockets.contains(&&socket);
        let (host, port) = fields[1].split_once(':').filter(|_| is_listening)?;
        // Each 32-bit word is printed in the machine's own order.
        let words =
            (0..host.len() / 8).map(|at| u32::from_str_radix(&host[at * 8..][..8], 16).ok());
        let bytes: Vec<_> = words.flatten().flat_map(u32::to_ne_bytes).collect();
        let host = match <[u8; 16]>::try_from(&bytes[..]) {
            Ok(bytes) if bytes == [0; 16] => Ipv6Addr::LOCALHOST.into(),
            Ok(bytes) => bytes.into(),
            Err(_) if bytes == [0; 4] => Ipv4Addr::LOCALHOST.into(),
            Err(_) => <[u8; 4]>::try_from(&bytes[..]).ok()?.into(),
        };
        Some(SocketAddr::new(host, u16::from_str_radix(port, 16).ok()?))
    })
    .collect()
}
