//! The JVM agent's rewriting of `main`, where a panic would end the user's program.
#![no_main]

#[path = "../../crates/tenure-runtimes/agents/jvm/main_method"]
mod main_method {
    pub mod class_file;
    mod code;
    mod instructions;
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    main_method::class_file::with_hooks(bytes, b"Hook");
});
