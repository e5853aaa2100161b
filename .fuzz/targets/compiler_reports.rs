//! basedpython's list of what it left interpreted, and make-style lists of headers.

#![no_main]

use std::sync::LazyLock;

use yardstick::suite::manifest::Manifest;
use yardstick::suite::recipe::Declines;

static FORMAT: LazyLock<Declines> = LazyLock::new(|| {
    let entries: Manifest =
        toml::from_str(include_str!("../../data/python-toolchains.toml")).unwrap();
    entries.toolchain["by"].declines.clone().unwrap()
});

libfuzzer_sys::fuzz_target!(|report: &str| {
    if let Ok(declined) = yardstick::backend::python::build::declines::parse(&FORMAT, report) {
        assert!(report.contains(&format!("{} left interpreted", declined.len())));
    }
    assert!(yardstick::toolchain::sources::named_in(report).all(|path| path.is_absolute()));
});
