//! What a self-timing executable prints.

#![no_main]

libfuzzer_sys::fuzz_target!(|printed: &str| {
    for line in
        yardstick::backend::command::KernelLine::parse_all(printed).unwrap_or_default().values()
    {
        assert!(line.call_ns.is_finite() && line.call_ns > 0.0 && line.tolerance >= 0.0);
    }
});
