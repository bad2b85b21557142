//! HPROF dumps.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"JAVA") {
        tenure_fuzz::dump(bytes);
    }
});
