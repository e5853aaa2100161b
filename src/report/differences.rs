//! Describes how the hot code differs in each row whose builds differ in time.

use indexmap::IndexMap;

use super::units::counted;
use super::{Block, GridCell, Tone};
use crate::arch::CONDITIONAL_MOVE_NAMES;
use crate::results::{CodeCounts, CodeProfile, HotCode, Row, Suite};

/// Loop lengths are mentioned only if they differ by at least this factor.
const NOTABLE_LENGTH: f64 = 1.2;

/// Another library is mentioned only if it has at least this share of the samples.
const NOTABLE_SHARE: f64 = 0.1;

type Feature = (&'static str, &'static str, fn(&CodeCounts) -> u32);

/// The kinds of instruction that are compared, each with its singular and plural name.
const FEATURES: [Feature; 7] = [
    ("trap exit", "trap exits", |tally| tally.trap_exits),
    ("call", "calls", |tally| tally.calls),
    ("division", "divisions", |tally| tally.divisions),
    ("string instruction", "string instructions", |tally| tally.string_operations),
    ("stack access", "stack accesses", |tally| tally.stack_accesses),
    (CONDITIONAL_MOVE_NAMES[0], CONDITIONAL_MOVE_NAMES[1], |tally| tally.conditional_moves),
    ("branch", "branches", |tally| tally.branches.saturating_sub(tally.trap_exits)),
];

pub fn blocks(suite: &Suite) -> Option<Block> {
    let line = |row: &Row| Some(GridCell::from(format!("  {}: {}", row.kernel, of_row(row)?)));
    let lines: Vec<GridCell> = suite.rows.iter().filter_map(line).collect();
    let title = Tone::Plain.cell("Seen in the hot code of rows that differ beyond their noise");
    (!lines.is_empty()).then(|| Block::Notes([title].into_iter().chain(lines).collect()))
}

fn of_row(row: &Row) -> Option<String> {
    let differing = row.ratios.iter().filter(|ratio| ratio.differs(row.noise));
    let builds: indexmap::IndexSet<&str> =
        differing.flat_map(|ratio| [ratio.of.as_str(), ratio.to.as_str()]).collect();
    observed(row, &builds.into_iter().collect::<Vec<_>>())
}

/// One line on how these builds' hot code differs. `None` unless two of them were sampled.
pub(crate) fn observed(row: &Row, builds: &[&str]) -> Option<String> {
    let (builds, codes): (Vec<&str>, Vec<&CodeProfile>) =
        builds.iter().filter_map(|&build| Some((build, row.code.get(build)?))).unzip();
    if builds.len() < 2 {
        return None;
    }
    if builds.iter().all(|build| row.has_identical_code(build, builds[0])) {
        return Some("the machine code is identical; only its place in memory differs".to_owned());
    }
    let mut by_description = IndexMap::<String, Vec<&str>>::new();
    for (build, code) in builds.iter().zip(&codes) {
        by_description.entry(describe(code, &codes)).or_default().push(build);
    }
    if by_description.len() == 1 {
        return Some(format!("nothing stands out ({} in each)", codes[0].verdict()));
    }
    let parts =
        by_description.iter().map(|(seen, builds)| format!("{}: {seen}", builds.join(", ")));
    Some(parts.collect::<Vec<_>>().join("; "))
}

/// The code's verdict, and the counts in which it differs from builds with the same verdict.
fn describe(code: &CodeProfile, all: &[&CodeProfile]) -> String {
    let mut seen = vec![code.verdict()];
    let alike = all.iter().filter(|other| other.verdict() == seen[0]);
    let alike: Vec<&HotCode> = alike.filter_map(|other| other.hot.as_ref()).collect();
    let Some(hot) = &code.hot else { return code.verdict() };
    if !hot.is_loop && alike.iter().any(|other| other.is_loop) {
        seen.push("no loop".to_owned());
    }
    seen.extend(partly_elsewhere(code).filter(|_| code.mostly_elsewhere().is_none()));
    let lengths = alike.iter().map(|other| f64::from(other.tally.instructions));
    if lengths.clone().fold(0.0, f64::max) >= NOTABLE_LENGTH * lengths.fold(f64::MAX, f64::min) {
        seen.push(counted(hot.tally.instructions as usize, "instruction"));
    }
    for (one, many, count) in FEATURES {
        let own = count(&hot.tally);
        if own > 0 && alike.iter().any(|other| count(&other.tally) != own) {
            seen.push(format!("{own} {}", if own == 1 { one } else { many }));
        }
    }
    seen.join(", ")
}

/// Such as "25% memcpy".
pub(super) fn partly_elsewhere(code: &CodeProfile) -> Option<String> {
    let place = code.elsewhere.first().filter(|place| place.share >= NOTABLE_SHARE)?;
    Some(format!(
        "{:.0}% {}",
        100.0 * place.share,
        place.function.as_ref().unwrap_or(&place.library)
    ))
}
