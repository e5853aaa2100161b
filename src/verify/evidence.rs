//! Whether a row's check could have failed. Builds that agree on NaN, or within a tolerance that
//! accepts anything, have not been shown to do the same work.

use super::Tolerance;
use crate::backend::{Answer, Part, PartValue};

/// From here a relative tolerance accepts twice the right answer, and is probably a percentage.
const MAX_RELATIVE_TOLERANCE: f64 = 0.5;
/// A smaller absolute tolerance may well exceed a right answer, such as a residual near zero.
const LARGE_ABSOLUTE_TOLERANCE: f64 = 1.0;

/// What the reference's answers have held so far, by part.
#[derive(Default)]
pub(super) struct Evidence(Vec<PartEvidence>);

struct PartEvidence {
    name: String,
    is_array: bool,
    is_written: bool,
    has_finite: bool,
    exceeds_tolerance: bool,
}

impl Evidence {
    pub fn add(&mut self, answer: &Answer, tolerance: Tolerance) {
        for (position, part) in answer.parts.iter().enumerate() {
            if position == self.0.len() {
                self.0.push(PartEvidence {
                    name: part.name.clone(),
                    is_array: matches!(part.value, PartValue::Array { .. }),
                    is_written: false,
                    has_finite: false,
                    exceeds_tolerance: false,
                });
            }
            let seen = &mut self.0[position];
            for value in written(part) {
                if seen.exceeds_tolerance {
                    break;
                }
                seen.is_written = true;
                seen.has_finite |= value.is_finite();
                seen.exceeds_tolerance = value.is_finite()
                    && (tolerance.absolute < LARGE_ABSOLUTE_TOLERANCE
                        || value.abs() > tolerance.absolute);
            }
        }
    }

    /// Why agreeing with the reference shows nothing, if that is so.
    pub fn lack(&self, tolerance: Tolerance) -> Option<String> {
        let (relative, absolute) = (tolerance.relative.max(tolerance.scaled), tolerance.absolute);
        if relative >= MAX_RELATIVE_TOLERANCE {
            return Some(format!(
                "`tolerance = {relative}` would accept a wrong answer; it is a fraction under {MAX_RELATIVE_TOLERANCE}, so {relative}% is {}",
                relative / 100.0
            ));
        }
        // One scalar among several may rightly be NaN or small, but not a whole array.
        let all_lack = !self.0.iter().any(|part| part.exceeds_tolerance);
        let lacks = |part: &&PartEvidence| {
            part.is_written && !part.exceeds_tolerance && (part.is_array || all_lack)
        };
        let PartEvidence { name, has_finite, .. } = self.0.iter().find(lacks)?;
        Some(match has_finite {
            true => format!(
                "`abs_tolerance = {absolute}` is larger than every value of {name}, so it would accept a wrong answer"
            ),
            false => format!(
                "{name} is NaN or infinite on every input, so agreeing on it shows nothing; give the kernel data on which it is finite"
            ),
        })
    }
}

/// The part's written elements. Text, which is compared exactly, counts as one large value.
pub(super) fn written<'a>(part: &'a Part) -> impl Iterator<Item = f64> + 'a {
    let poison = match part.value {
        PartValue::Array { poison, .. } => poison,
        _ => None,
    };
    let elements = part.value.element().into_iter().flat_map(move |kind| {
        let all = part.value.bytes().chunks_exact(kind.size());
        all.filter(move |bytes| bytes.iter().any(|&byte| Some(byte) != poison))
            .map(move |bytes| kind.decode(bytes).as_f64())
    });
    elements.chain(matches!(part.value, PartValue::Text(_)).then_some(f64::MAX))
}
