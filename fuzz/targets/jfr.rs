#![no_main]

use tenure_formats::{FlightRecording, LiveSizes, Stream};
use tenure_fuzz::{Events, WORKSPACE, report, saved, show};
use tenure_recording::Consumer;
use tenure_report::overview::Overview;

struct Flight(FlightRecording);

impl Events for Flight {
    fn feed(&self, consumer: &mut impl Consumer) -> Option<Option<String>> {
        self.0.replay(LiveSizes::AfterWholeHeap, consumer);
        Some(self.0.damage.clone())
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = saved(bytes);
    let read = Stream::open(file.path()).and_then(|it| FlightRecording::read(&WORKSPACE, it));
    let Ok(flight) = read else { return };
    let old = flight.old_samples(&WORKSPACE).expect("there is room");
    show(&Overview::of_flight(&flight, &old, &Default::default(), &[]).expect("it is in memory"));
    report(&Flight(flight), bytes.len());
});
