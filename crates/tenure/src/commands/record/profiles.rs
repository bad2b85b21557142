//! `--pprof-every`: a profile beside each recording, made anew as that grows.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tenure_engine::{Engine, Reading, Wanted};
use tenure_recording::files;
use tenure_system::{PartFile, is_being_written};

use super::on_dump::Queue;
use crate::commands::export::pprof_of;
use crate::error::{Error, Result};
use crate::output;
use crate::progress::Silent;

/// A profile takes a pass over all of the recording, so in a long run they come less often.
const PERIOD_PER_WORK: u32 = 10;

pub struct Profiles(Option<(Sender<()>, JoinHandle<()>)>);

impl Profiles {
    pub fn start(period: Option<Duration>, folder: PathBuf, queue: Queue) -> Self {
        Self(period.map(|period| {
            let (stop, stopped) = mpsc::channel();
            (
                stop,
                thread::spawn(move || {
                    let (mut wait, mut finished, mut is_last) = (period, Vec::new(), false);
                    while !is_last {
                        is_last = stopped.recv_timeout(wait) != Err(RecvTimeoutError::Timeout);
                        let since = Instant::now();
                        let mut recordings = files::recordings(&folder).unwrap_or_default();
                        recordings.retain(|recording| !finished.contains(recording));
                        for recording in recordings {
                            let is_whole = !is_being_written(&recording);
                            match write(&recording) {
                                Ok(profile) => queue.add(&profile),
                                Err(error) if is_whole => output::notice(&error.to_string()),
                                // It may have no samples yet.
                                Err(_) => {}
                            }
                            finished.extend(is_whole.then_some(recording));
                        }
                        wait = period
                            .saturating_sub(since.elapsed())
                            .max(since.elapsed() * PERIOD_PER_WORK);
                    }
                }),
            )
        }))
    }

    /// Writes the last ones.
    pub fn finish(self) {
        if let Some((stop, thread)) = self.0 {
            drop(stop);
            let _ = thread.join();
        }
    }
}

/// Whoever reads the file meanwhile sees a whole one.
fn write(recording: &Path) -> Result<PathBuf> {
    let engine = Engine::new(&[] as &[&Path], Reading::default(), &Silent)?;
    let (bytes, path) =
        (pprof_of(engine.source(recording, Wanted::Either)?)?, files::profile_beside(recording));
    let name = files::part_name(&path.file_name().unwrap_or_default().to_string_lossy());
    let written = PartFile::create(path.with_file_name(name))
        .and_then(|mut part| part.file.write_all(&bytes).and_then(|()| part.persist(&path)));
    written.map_err(Error::on("write", &path)).map(|()| path)
}
