//! `--stats-stream`: interval updates as JSON lines.
//!
//! Lines are written on another thread. If their reader falls behind, pushes are refused and the
//! recorder offers the updates again later, so the program never waits and nothing is lost.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc::{self, SyncSender, TrySendError};
use std::thread::JoinHandle;

use serde::Serialize;
use tenure_recorder::{IntervalUpdate, Push, StatsConsumer, spawn_without_signals};

use crate::destination::Kind;
use crate::error::{Error, Result};
use crate::output;

const LINES_IN_FLIGHT: usize = 64;

#[derive(Serialize)]
struct Line {
    schema: u32,
    time_ms: u64,
    /// The interval that has just closed, and the last object born in it.
    interval: u64,
    last_id: String,
    updates: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    interval: u64,
    count: u64,
    bytes: u64,
}

pub struct StatsStream {
    /// Taken at the last push. A forked child never gets that far, and has no thread to wait for.
    writer: Option<(SyncSender<Line>, JoinHandle<()>)>,
}

impl StatsStream {
    pub fn open(path: &Path) -> Result<Self> {
        Kind::StatsStream.claim(path)?;
        let mut file = output::create_private(path).map_err(Error::on("write", path))?;
        let (sender, lines) = mpsc::sync_channel::<Line>(LINES_IN_FLIGHT);
        let shown = path.to_owned();
        let thread = spawn_without_signals("tenure-stats", move || {
            let written = lines.iter().try_for_each(|line| {
                let mut text = serde_json::to_vec(&line)?;
                text.push(b'\n');
                file.write_all(&text)
            });
            if let Err(error) = written {
                output::notice(&Error::on("write", &shown)(error).to_string());
            }
        });
        Ok(Self { writer: Some((sender, thread.map_err(Error::on("write", path))?)) })
    }
}

impl StatsConsumer for StatsStream {
    fn updates(&mut self, push: Push, updates: &[IntervalUpdate]) -> ControlFlow<()> {
        let Some((sender, _)) = &self.writer else { return ControlFlow::Continue(()) };
        let row = |&IntervalUpdate { interval, count, bytes, .. }| Row { interval, count, bytes };
        let line = Line {
            schema: tenure_engine::SCHEMA,
            time_ms: push.ms,
            interval: push.interval,
            last_id: push.last_id.to_string(),
            updates: updates.iter().map(row).collect(),
        };
        match sender.try_send(line) {
            Err(TrySendError::Full(_)) if !push.last => return ControlFlow::Break(()),
            Err(TrySendError::Full(line)) => drop(sender.send(line)),
            // The writer has failed, and has said so.
            Err(TrySendError::Disconnected(_)) | Ok(()) => {}
        }
        ControlFlow::Continue(())
    }

    fn end(&mut self, push: Push) {
        if let Some((sender, thread)) = self.writer.take_if(|_| push.last) {
            drop(sender);
            let _ = thread.join();
        }
    }
}
