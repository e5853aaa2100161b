//! Comparing two answers, element by element.

use anyhow::{Result, bail, ensure};

use crate::backend::{Answer, Part, PartValue};
use crate::inputs::{Number, Scalar};
use crate::results::Check;

const LONGEST_SHOWN: usize = 120;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
    /// For floats, the share of `scale` or of their own size that they may differ by.
    pub scaled: f64,
    /// The size of the kernel's answers. Terms that cancel leave the error of the terms.
    pub scale: f64,
}

impl Tolerance {
    /// For values whose bits differ. Any NaN stands for any other, since sign and payload depend
    /// on operand order.
    pub fn allows(self, one: Number, other: Number) -> bool {
        let gap = match (one, other) {
            // Not through f64, which cannot tell large neighbours apart.
            (Number::Int(one), Number::Int(other)) => one.abs_diff(other) as f64,
            (one, other) => (one.as_f64() - other.as_f64()).abs(),
        };
        let scaled = if matches!(one, Number::Float(_)) { self.scaled } else { 0.0 };
        let (one, other) = (one.as_f64(), other.as_f64());
        let (relative, absolute) =
            (self.relative.max(scaled), self.absolute.max(scaled * self.scale));
        let is_declared = relative > 0.0 || absolute > 0.0;
        if one.is_finite() && other.is_finite() {
            is_declared && gap <= absolute.max(relative * one.abs().max(other.abs()))
        } else {
            one.is_nan() && other.is_nan()
        }
    }
}

/// How `answer` stands to `expected`, which came from `whose`; an error says where it first differs.
pub fn compare(
    answer: &Answer,
    expected: &Answer,
    whose: &str,
    tolerance: Tolerance,
) -> Result<Check> {
    let mut check = Check::Identical;
    for (mine, theirs) in answer.parts.iter().zip(&expected.parts) {
        check = check.max(part(mine, theirs, whose, tolerance)?);
    }
    let (mine, theirs) = (answer.parts.len(), expected.parts.len());
    ensure!(mine == theirs, "wrong answer: it has {mine} parts, where {whose} gives {theirs}");
    Ok(check)
}

pub fn part(mine: &Part, theirs: &Part, whose: &str, tolerance: Tolerance) -> Result<Check> {
    let name = &theirs.name;
    ensure!(
        mine.shape == theirs.shape,
        "wrong answer: {name} is of type {}, where {whose} gives {}",
        mine.shape,
        theirs.shape
    );
    let mut check = Check::Identical;
    for difference in differences(mine, theirs) {
        let Difference { place, mine, theirs } = difference;
        let (one, other) = (&mine.shown, &theirs.shown);
        match mine.number.zip(theirs.number) {
            Some((a, b)) if tolerance.allows(a, b) => check = Check::WithinTolerance,
            _ if mine.is_poison => bail!("left {place} unwritten, where {whose} writes {other}"),
            _ if theirs.is_poison => {
                bail!("wrote {one} to {place}, which {whose} leaves unwritten")
            }
            Some((a, b)) if a.as_f64().is_nan() != b.as_f64().is_nan() => {
                bail!("a NaN on one side only: {place} is {one}, where {whose} gives {other}")
            }
            _ => bail!("wrong answer: {place} is {one}, where {whose} gives {other}"),
        }
    }
    Ok(check)
}

/// Two answers of one build must be bit-identical, apart from what both calls left unwritten.
pub(crate) fn require_same(first: &Answer, second: &Answer) -> Result<()> {
    const CAUSE: &str = "its answer changes between calls";
    for (one, other) in first.parts.iter().zip(&second.parts) {
        ensure!(
            one.shape == other.shape,
            "{CAUSE}: {} was of type {}, then {}",
            one.name,
            one.shape,
            other.shape
        );
        if let Some(found) =
            differences(one, other).find(|found| !(found.mine.is_poison && found.theirs.is_poison))
        {
            let shown = |element: Element| {
                if element.is_poison { "unwritten".to_owned() } else { element.shown.to_string() }
            };
            bail!(
                "{CAUSE}: {} was {}, then {}",
                found.place,
                shown(found.mine),
                shown(found.theirs)
            );
        }
    }
    ensure!(first.parts.len() == second.parts.len(), CAUSE);
    Ok(())
}

pub(crate) fn is_written(part: &Part) -> bool {
    match &part.value {
        PartValue::Array { bytes, poison: Some(poison), .. } => {
            bytes.iter().any(|byte| byte != poison)
        }
        _ => true,
    }
}

struct Difference<'a> {
    place: Place<'a>,
    mine: Element<'a>,
    theirs: Element<'a>,
}

struct Place<'a>(&'a str, Option<usize>);

struct Element<'a> {
    number: Option<Number>,
    is_poison: bool,
    shown: Shown<'a>,
}

/// Formatted only if a message needs it.
struct Shown<'a>(Option<Scalar>, &'a [u8]);

/// The elements whose bits differ. Text, and arrays of unequal length or type, are one element.
fn differences<'a>(mine: &'a Part, theirs: &'a Part) -> impl Iterator<Item = Difference<'a>> {
    let (my_bytes, their_bytes) = (mine.value.bytes(), theirs.value.bytes());
    let is_alike =
        my_bytes.len() == their_bytes.len() && mine.value.element() == theirs.value.element();
    let kind = theirs.value.element().filter(|_| is_alike);
    let is_array = is_alike && matches!(theirs.value, PartValue::Array { .. });
    let count = if my_bytes == their_bytes {
        0
    } else {
        kind.map_or(1, |kind| my_bytes.len() / kind.size())
    };
    let at = move |bytes: &'a [u8], index: usize| {
        kind.map_or(bytes, |kind| &bytes[index * kind.size()..][..kind.size()])
    };
    let element = move |part: &Part, bytes: &'a [u8]| Element {
        number: kind.map(|kind| kind.decode(bytes)),
        is_poison: matches!(part.value, PartValue::Array { poison: Some(poison), .. } if bytes.iter().all(|&byte| byte == poison)),
        shown: Shown(kind, bytes),
    };
    (0..count).filter(move |&index| at(my_bytes, index) != at(their_bytes, index)).map(
        move |index| Difference {
            place: Place(&theirs.name, is_array.then_some(index)),
            mine: element(mine, at(my_bytes, index)),
            theirs: element(theirs, at(their_bytes, index)),
        },
    )
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self(name, Some(index)) => write!(formatter, "{name}[{index}]"),
            Self(name, None) => formatter.write_str(name),
        }
    }
}

impl std::fmt::Display for Shown<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self(Some(kind), bytes) => formatter.write_str(&kind.show(bytes)),
            Self(None, text) => {
                let text = String::from_utf8_lossy(text);
                write!(formatter, "{}", console::truncate_str(&text, LONGEST_SHOWN, "..."))
            }
        }
    }
}
