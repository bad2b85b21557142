//! The committed header and pkg-config file say what the code does.

use std::fs;
use std::path::Path;

#[test]
fn the_header_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);

    let header = root.join("include/tenure.h");
    if std::env::var_os("TENURE_BLESS").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(fs::read(header).unwrap() == generated, "run this test with TENURE_BLESS=1");
}

#[test]
fn pkg_config_has_the_version_of_the_crate() {
    let line = concat!("\nVersion: ", env!("CARGO_PKG_VERSION"), "\n");
    assert!(include_str!("../tenure.pc").contains(line));
}
