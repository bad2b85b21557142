//! The small parsers of text: options' values, Java's names, `lua`'s command line, and scripts with
//! their source maps.
#![no_main]
#![allow(dead_code)]

use std::ffi::OsString;

use tenure_formats::{Layout, java_source_name};
use tenure_heap::IdStyle;
use tenure_recorder::DumpOn;

#[path = "../../crates/tenure-lua/src/command.rs"]
mod command;
#[path = "../../crates/tenure-runtimes/src/runtimes/node/source_map/mod.rs"]
mod source_map;

/// What `source_map` needs of its neighbour.
mod messages {
    pub struct Function {
        pub name: String,
        pub line: i64,
        pub column: i64,
    }
}

fn script(text: &str) {
    let generated = source_map::Text::new(text);
    // Any other URL would be looked for on the disk.
    let url = source_map::url_in(text).filter(|url| url.starts_with("data:") && url.contains(','));
    let map = url.and_then(|url| source_map::Map::load(url, "/app/main.js".as_ref()));
    for line in 0..3 {
        let column = generated.column_of(line, "f");
        generated.fits(&messages::Function {
            name: "f".into(),
            line: line as _,
            column: column as _,
        });
        map.as_ref().and_then(|map| map.find("f", (line as _, column as _), Some(&generated)));
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = (text.parse::<DumpOn>(), text.parse::<Layout>());
    let _ = [IdStyle::Serial, IdStyle::Address].map(|style| style.parse(text));
    java_source_name(text);
    let words: Vec<_> = text.split(' ').map(OsString::from).collect();
    let _ = command::Command::parse(&words).map(|command| command.script());
    source_map::path_of(text);
    script(text);
});
