//! Formats numbers and units for people to read.

use crate::results::Throughput;

/// Formats with three significant digits, or more if the integer part has more.
pub(crate) fn significant(value: f64) -> String {
    let decimals = match value.abs() {
        99.95.. => 0,
        9.995.. => 1,
        0.0995.. | 0.0 => 2,
        0.00995.. => 3,
        small => (1.0 - small.log10().floor()).min(12.0) as usize,
    };
    format!("{value:.decimals$}")
}

pub fn duration(ns: f64) -> String {
    scaled(ns, &[" ns", " µs", " ms", " s"])
}

pub fn ratio(value: f64) -> String {
    format!("{}x", significant(value))
}

/// A fraction as a percentage.
pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

pub fn count(value: f64) -> String {
    scaled(value, &["", "k", "M", "G", "T"])
}

pub fn throughput(work: Throughput, call_ns: f64) -> String {
    match work {
        Throughput::Items(items) => format!("{}/s", count(items / call_ns * 1e9)),
        Throughput::Bytes(bytes) => {
            scaled(bytes / call_ns * 1e9, &[" B/s", " kB/s", " MB/s", " GB/s", " TB/s"])
        }
    }
}

/// "1 row", "2 rows".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub(crate) fn some_of(names: &[&str]) -> String {
    const SHOWN: usize = 6;
    match names.split_at_checked(SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => {
            format!("{} and {} more", shown.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        (value, unit) = (value / 1000.0, unit + 1);
    }
    significant(value) + units[unit]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_into_the_next_unit() {
        assert_eq!(
            [1.234, 999.4, 999.6, 9996.0, 2.5e12].map(duration),
            ["1.23 ns", "999 ns", "1.00 µs", "10.0 µs", "2500 s"]
        );
        assert_eq!(
            [0.001234, 0.0123, 0.255, 100.4].map(ratio),
            ["0.0012x", "0.012x", "0.26x", "100x"]
        );
    }
}
