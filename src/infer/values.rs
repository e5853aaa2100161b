//! Values for a parameter, chosen by its type, its name and how the source uses it.
//!
//! They are small enough that sums and products of two do not overflow, and they straddle the usual
//! thresholds, so that branches go both ways.

use super::text::SourceText;
use crate::debuginfo::Type;
use crate::inputs::{Number, Scalar};

/// A table that is indexed by data has room for any byte.
pub(super) const TABLE_LEN: usize = 256;

/// What an array holds, or the values that a scalar takes in turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Spread {
    /// One of the manifest's fills that has no bounds.
    Fill(&'static str),
    Range(i128, i128),
    /// Any valid index into the other arrays.
    Indices,
}

/// One parameter, with the text of every function that will be given it.
pub(super) struct Usage<'a> {
    pub name: &'a str,
    /// Its type, or its elements' type.
    pub kind: &'a Type,
    pub element: Scalar,
    pub texts: &'a [&'a SourceText],
}

impl Usage<'_> {
    pub fn for_array(&self) -> Spread {
        if let Some(spread) = self.by_type() {
            return spread;
        }
        let is_index = self.is_named("idx index indices indexes perm order next")
            || self.any(SourceText::is_index);
        let (_, high) = match self.element {
            Scalar::U8 => return self.by_operator().unwrap_or(Spread::Fill("bits")),
            _ if is_index && self.element.size() > 1 => return Spread::Indices,
            Scalar::U16 | Scalar::U32 => (0, 0xffff),
            Scalar::U64 => (0, 0xffff_ffff),
            _ => return self.by_operator().unwrap_or(Spread::Range(-100, 100)),
        };
        let wants_bits = self.is_named("bits words mask masks hash hashes keys limbs");
        self.by_operator().unwrap_or(if wants_bits {
            Spread::Fill("bits")
        } else {
            Spread::Range(0, high)
        })
    }

    /// For a function that has no arrays, and so must get its variety from its scalars.
    pub fn for_varying_scalar(&self, is_recursive: bool) -> Spread {
        let high = *self.element.whole_range().end();
        let by_role = match () {
            _ if is_recursive => Some(Spread::Range(1, 20)),
            _ if self.any(SourceText::is_loop_bound) => Some(Spread::Range(1, high.min(1000))),
            _ if self.any(SourceText::is_index) => Some(Spread::Range(0, 3)),
            _ if self.is_named("i idx index pos") => Some(Spread::Range(0, 63)),
            _ if self.is_named("size len length capacity") => {
                Some(Spread::Range(64, high.min(1000)))
            }
            _ => None,
        };
        self.by_type().or(by_role).or(self.by_operator()).unwrap_or(match self.element {
            Scalar::I8 | Scalar::I16 => Spread::Range(-100, 100),
            Scalar::I32 | Scalar::I64 => Spread::Range(-1000, 1000),
            _ => Spread::Fill("bits"),
        })
    }

    /// For a scalar beside arrays, the first of which holds `data`. `earlier` counts the scalars before it.
    pub fn for_constant(&self, data: Spread, earlier: usize) -> Number {
        let (is_low, is_high) =
            (self.is_named("lo low lower min minimum"), self.is_named("hi high upper max maximum"));
        if self.element.is_float() {
            return Number::Float(match () {
                _ if is_low => 0.75,
                _ if is_high => 1.25,
                _ if self.is_named("eps epsilon tol tolerance") => 1.0 / 1024.0,
                // Near 1, so that thousands of its powers neither overflow nor vanish.
                _ => [511.0 / 512.0, 0.75, 1.25][earlier % 3],
            });
        }
        let (low, high) = match data {
            Spread::Range(low, high) => (low, high),
            _ => (0, 255),
        };
        let value = match () {
            _ if *self.kind == Type::Bool || self.is_named("stride step inc incx incy") => 1,
            _ if self.is_named("start begin from offset first") => 0,
            _ if is_low => low + (high - low) / 4,
            _ if is_high => high - (high - low) / 4,
            _ if self.is_named(
                "t threshold thresh limit pivot key needle target value val v c ch byte",
            ) =>
            {
                (low + high) / 2 + 1
            }
            _ => [3, 5, 7][earlier % 3],
        };
        let range = self.element.whole_range();
        Number::Int(value.clamp(*range.start(), *range.end()))
    }

    fn by_type(&self) -> Option<Spread> {
        match self.kind {
            Type::Bool => Some(Spread::Range(0, 1)),
            // From a tab to a tilde: ASCII text, with line ends.
            Type::Char => Some(Spread::Range(9, 126)),
            _ if !self.element.is_float() => None,
            _ if self.texts.iter().any(|text| text.needs_positive_floats()) => {
                Some(Spread::Fill("positive"))
            }
            _ => Some(Spread::Fill("signed")),
        }
    }

    fn by_operator(&self) -> Option<Spread> {
        if self.any(SourceText::is_shift) {
            return Some(Spread::Range(1, 7));
        }
        let is_divisor =
            self.any(SourceText::is_divisor) || self.is_named("d div divisor den denom modulus");
        is_divisor.then_some(Spread::Range(1, 100))
    }

    fn is_named(&self, any_of: &str) -> bool {
        any_of.split(' ').any(|name| self.name.eq_ignore_ascii_case(name))
    }

    fn any(&self, sign: fn(&SourceText, &str) -> bool) -> bool {
        !self.name.is_empty() && self.texts.iter().any(|text| sign(text, self.name))
    }
}
