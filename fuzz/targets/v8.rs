//! V8's snapshots, timelines and profiles.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"{") {
        tenure_fuzz::dump(bytes);
    }
});
