//! The element types that cross the C ABI, and their values.

use std::fmt;
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

/// A value of any scalar type, held exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether two types have the same bits, signedness aside.
    pub(crate) fn is_alike(self, other: Self) -> bool {
        (self.size(), self.is_float()) == (other.size(), other.is_float())
    }

    pub(crate) fn c_name(self) -> String {
        match self {
            Self::F32 => "float".to_owned(),
            Self::F64 => "double".to_owned(),
            _ => format!("{}int{}_t", if self.is_signed() { "" } else { "u" }, 8 * self.size()),
        }
    }

    /// The range in which the type represents every integer exactly.
    pub(crate) fn whole_range(self) -> RangeInclusive<i128> {
        let bits = 8 * self.size();
        match self {
            Self::F32 => -(1 << 24)..=1 << 24,
            Self::F64 => -(1 << 53)..=1 << 53,
            _ if self.is_signed() => -(1 << (bits - 1))..=(1 << (bits - 1)) - 1,
            _ => 0..=(1 << bits) - 1,
        }
    }

    /// The value as a register holds it, or `None` if the type cannot hold it.
    pub(crate) fn encode(self, number: Number) -> Option<u64> {
        match self {
            Self::F32 => Some((number.as_f64() as f32).to_bits().into()),
            Self::F64 => Some(number.as_f64().to_bits()),
            _ => number.whole().filter(|n| self.whole_range().contains(n)).map(|n| n as u64),
        }
    }

    /// One little-endian element, as a register holds it.
    pub(crate) fn widened(self, element: &[u8]) -> u64 {
        self.encode(self.decode(element)).unwrap_or_default()
    }

    /// Reads one little-endian element.
    pub fn decode(self, element: &[u8]) -> Number {
        let mut word = [0; 8];
        word[..self.size()].copy_from_slice(&element[..self.size()]);
        let bits = u64::from_le_bytes(word);
        let unused = 64 - 8 * self.size();
        match self {
            Self::F32 => Number::Float(f32::from_bits(bits as u32).into()),
            Self::F64 => Number::Float(f64::from_bits(bits)),
            _ if self.is_signed() => Number::Int(((bits << unused) as i64 >> unused).into()),
            _ => Number::Int(bits.into()),
        }
    }

    /// The shortest text that identifies an element.
    pub fn show(self, element: &[u8]) -> String {
        match self.decode(element) {
            Number::Float(value) if self == Self::F32 => format!("{:?}", value as f32),
            number => number.to_string(),
        }
    }
}

impl Number {
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// The value as an integer if it is whole, so that a manifest may write `1e6` for `1000000`.
    pub fn whole(self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(value),
            Self::Float(value) => (value.fract() == 0.0).then_some(value as i128),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(value) => write!(formatter, "{value}"),
            Self::Float(value) => write!(formatter, "{value:?}"),
        }
    }
}
