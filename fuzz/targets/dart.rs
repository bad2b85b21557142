//! Dart's snapshots.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"dart") {
        tenure_fuzz::dump(bytes);
    }
});
