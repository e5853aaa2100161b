//! Parses and checks a suite's Python version constraints.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use anyhow::{Context, Result};

/// The oldest version that the worker script supports.
const OLDEST: &str = ">=3.10";

const OPERATORS: [(&str, &[Ordering]); 6] = [
    (">=", &[Greater, Equal]),
    ("<=", &[Less, Equal]),
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    (">", &[Greater]),
    ("<", &[Less]),
];

pub(crate) struct Versions {
    pub written: String,
    bounds: Vec<(&'static [Ordering], Vec<u32>)>,
}

impl Versions {
    pub fn parse(written: Option<&str>) -> Result<Self> {
        let written = written.unwrap_or(OLDEST);
        let bound = |clause: &str| {
            let (number, allowed) = (OPERATORS.iter())
                .find_map(|(sign, allowed)| Some((clause.trim().strip_prefix(sign)?, *allowed)))?;
            let parts = number.trim().trim_end_matches(".*").split('.');
            Some((allowed, parts.map(|part| part.parse().ok()).collect::<Option<_>>()?))
        };
        let bounds = written.split(',').chain([OLDEST]).map(bound).collect::<Option<_>>();
        let bounds = bounds.context("expected versions such as \">=3.11\" or \">=3.11, <3.14\"")?;
        Ok(Self { written: written.to_owned(), bounds })
    }

    /// A bound of "3.13" stands for every 3.13 release.
    pub fn allow(&self, release: [u32; 3]) -> bool {
        self.bounds
            .iter()
            .all(|(allowed, bound)| allowed.contains(&release.iter().take(bound.len()).cmp(bound)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_compare_as_numbers_and_cover_a_whole_series() {
        let allows = |written, release| Versions::parse(Some(written)).unwrap().allow(release);
        assert!(allows(">=3.11, <3.14", [3, 13, 9]));
        assert!(!allows(">=3.11, <3.14", [3, 14, 0]));
        assert!(!allows(">=3.11", [3, 10, 13]));
        assert!(allows("==3.12.*", [3, 12, 1]));
        assert!(!allows(">=3.8", [3, 9, 0]), "the worker needs 3.10");
        assert!(Versions::parse(Some("3.11")).is_err());
    }
}
