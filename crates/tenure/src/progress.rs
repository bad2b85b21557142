//! What the engine says while it works: notices, and a progress bar if standard error is a terminal.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that ends sooner than this shows nothing, so that quick commands do not flicker.
const DELAY: Duration = Duration::from_millis(250);

static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);
/// The current stage, and whether it is being drawn yet.
static STAGE: Mutex<Option<(ProgressBar, bool)>> = Mutex::new(None);

pub struct Terminal;

impl tenure_engine::Observer for Terminal {
    fn notice(&self, message: &str) {
        crate::output::notice(message);
    }
}

/// For work that the user is not waiting for.
pub struct Silent;

impl tenure_engine::Observer for Silent {
    fn notice(&self, _: &str) {}
}

impl tenure_heap::Progress for Silent {
    fn begin(&self, _: &'static str, _: u64) {}

    fn advance(&self, _: u64) {}
}

impl tenure_heap::Progress for Terminal {
    fn begin(&self, stage: &'static str, steps: u64) {
        hide();
        let template = if steps == 0 { "{msg}…" } else { "{msg:28} {bar:30} {percent:>3}%" };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::with_draw_target(Some(steps), ProgressDrawTarget::hidden());
        *current() = Some((bar.with_style(style).with_message(stage), false));
        self.advance(0);
    }

    fn advance(&self, steps: u64) {
        if let Some((bar, is_drawn)) = &mut *current() {
            if !*is_drawn && STARTED.elapsed() > DELAY {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                *is_drawn = true;
            }
            bar.inc(steps);
        }
    }
}

/// What is being done, and the share of it that is done if that is known.
#[derive(serde::Serialize, ts_rs::TS)]
pub struct Stage {
    stage: String,
    share: Option<f64>,
}

pub fn stage() -> Option<Stage> {
    current().as_ref().map(|(bar, _)| {
        let steps = bar.length().filter(|&steps| steps != 0);
        let share = steps.map(|steps| (bar.position() as f64 / steps as f64).min(1.0));
        Stage { stage: bar.message(), share }
    })
}

/// Clears the line for other output.
pub fn hide() {
    if let Some((bar, _)) = current().take() {
        bar.finish_and_clear();
    }
}

fn current() -> MutexGuard<'static, Option<(ProgressBar, bool)>> {
    STAGE.lock().unwrap_or_else(PoisonError::into_inner)
}
