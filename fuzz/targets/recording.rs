//! A recording's records. They are put in a sound chunk, since no change would pass its checksum.
#![no_main]

use tenure_formats::htrace::{Form, Writer};
use tenure_fuzz::{Events, report};
use tenure_recorder::Replayer;
use tenure_recording::{Consumer, MAGIC};

struct Recording(Vec<u8>);
struct Replayed<'a>(&'a Recording);

impl Events for Recording {
    fn feed(&self, consumer: &mut impl Consumer) -> Option<Option<String>> {
        let damage = tenure_recording::read(&self.0[..], consumer).ok()?;
        Some(damage.map(|damage| damage.to_string()))
    }
}

impl Events for Replayed<'_> {
    fn feed(&self, consumer: &mut impl Consumer) -> Option<Option<String>> {
        let mut replayer = Replayer::new(consumer);
        let damage = self.0.feed(&mut replayer)?;
        replayer.finish().then_some(damage)
    }
}

libfuzzer_sys::fuzz_target!(|records: &[u8]| {
    let stored = zstd::bulk::compress(records, -5).expect("anything can be compressed");
    let head = [1, stored.len() as u32, crc32fast::hash(&stored)].map(u32::to_le_bytes);
    let recording = Recording([MAGIC, head.as_flattened(), &stored].concat());
    let choice = records.len();
    if report(&recording, choice).is_some() && report(&Replayed(&recording), choice).is_some() {
        for form in [Form::Classic, Form::Extended] {
            let mut writer = Writer::new(std::io::sink(), form);
            recording.feed(&mut writer);
            let _ = writer.finish();
        }
    }
});
