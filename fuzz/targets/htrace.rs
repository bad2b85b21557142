//! Both forms of `.htrace`, and their replay.
#![no_main]

use tenure_formats::htrace::Form;
use tenure_fuzz::{Events, report};
use tenure_recorder::Replayer;
use tenure_recording::Consumer;

struct Trace<'a>(&'a [u8]);

impl Events for Trace<'_> {
    fn feed(&self, consumer: &mut impl Consumer) -> Option<Option<String>> {
        let mut replayer = Replayer::new(consumer);
        // Only a classic trace's start must be plausible, so anything can follow a sound one.
        let form = Form::of(self.0).unwrap_or(Form::Classic);
        let damage = form.read(self.0, &mut replayer).ok()?;
        replayer.finish().then_some(damage)
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    report(&Trace(bytes), bytes.len());
});
