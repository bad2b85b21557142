//! Warnings while a program runs, and on a terminal one line that says how it is doing.
//!
//! The program writes to the same terminal without telling us, so the line has the last row to
//! itself: the rows above it are made the scrolling region.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use tenure_runtimes::{HeapStatus, Observer};

use super::on_dump::Queue;
use crate::output;
use crate::text::printable;
use crate::text::units::{bytes, counted};

/// A short run shows nothing.
const DELAY: Duration = Duration::from_millis(500);
const SAVE: &str = "\x1b7";
const RESTORE: &str = "\x1b8";

pub struct Status {
    shown_from: Option<Instant>,
    on_dump: Queue,
    /// The row that is ours, and what is on it.
    drawn: Mutex<Option<(u16, String)>>,
}

impl Status {
    pub fn new(quiet: bool, on_dump: Queue) -> Self {
        let capable = std::env::var_os("TERM").is_some_and(|name| name != "dumb");
        let shown = !quiet && capable && io::stderr().is_terminal();
        Self { shown_from: shown.then(|| Instant::now() + DELAY), on_dump, drawn: Mutex::default() }
    }
}

impl Observer for Status {
    fn notice(&self, message: &str) {
        output::notice(message);
    }

    fn dumped(&self, dump: &Path) {
        self.on_dump.add(dump);
    }

    fn status(&self, heaps: &[HeapStatus]) {
        if self.shown_from.is_none_or(|from| Instant::now() < from) {
            return;
        }
        let in_front = rustix::termios::tcgetpgrp(io::stderr()) == Ok(rustix::process::getpgrp());
        let size = rustix::termios::tcgetwinsize(io::stderr()).ok();
        let size = size.filter(|size| size.ws_row > 2 && in_front && !heaps.is_empty());
        let wanted = size.map(|size| {
            let width = usize::from(size.ws_col).saturating_sub(1);
            (size.ws_row, line(heaps).chars().take(width).collect::<String>())
        });
        let mut drawn = self.drawn.lock().unwrap_or_else(PoisonError::into_inner);
        if *drawn != wanted {
            let _ = io::stderr().write_all(redraw(drawn.as_ref(), wanted.as_ref()).as_bytes());
            *drawn = wanted;
        }
    }
}

fn redraw(drawn: Option<&(u16, String)>, wanted: Option<&(u16, String)>) -> String {
    let (from, to) = (drawn.map(|drawn| drawn.0), wanted.map(|wanted| wanted.0));
    let mut codes = String::new();
    if let Some(row) = from.filter(|_| from != to) {
        codes += &format!("{SAVE}\x1b[r\x1b[{row};1H\x1b[2K{RESTORE}");
    }
    if let Some((row, text)) = wanted {
        if from != to {
            // Down and up again, which scrolls if the cursor is on the row that we take.
            codes += &format!("\x1bD\x1b[A{SAVE}\x1b[1;{}r{RESTORE}", row - 1);
        }
        codes += &format!("{SAVE}\x1b[{row};1H\x1b[2K\x1b[7m{text}\x1b[m{RESTORE}");
    }
    codes
}

fn line(heaps: &[HeapStatus]) -> String {
    let largest = heaps.iter().max_by_key(|heap| heap.heap).cloned().unwrap_or_default();
    let name = match heaps.len() {
        1 => largest.name,
        n => format!("{}, the largest of {n}", largest.name),
    };
    let mut parts = vec![format!("tenure: {name}"), format!("heap {}", bytes(largest.heap))];
    parts.extend(largest.resident.map(|resident| format!("process {}", bytes(resident))));
    parts.push(counted(heaps.iter().map(|heap| heap.dumps as u64).sum(), "dump"));
    parts.extend(heaps.iter().any(|heap| heap.dumping).then(|| "dumping…".into()));
    format!(" {} ", printable(&parts.join(" · ")))
}
