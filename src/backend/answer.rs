//! What one call computed.

use std::borrow::Cow;

use xxhash_rust::xxh3::Xxh3;

use crate::inputs::Scalar;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer<'a> {
    pub parts: Vec<Part<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part<'a> {
    /// As a message names it, such as "the return value" or "y".
    pub name: String,
    /// Its type and shape, which must match exactly.
    pub shape: String,
    pub value: PartValue<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PartValue<'a> {
    /// One little-endian element.
    Scalar(Scalar, [u8; 8]),
    /// Little-endian elements. One that is all `poison` was not written.
    Array { element: Scalar, bytes: Cow<'a, [u8]>, poison: Option<u8> },
    /// Compared exactly.
    Text(String),
}

impl Answer<'_> {
    /// Not SHA-256: this runs over every output in every round.
    pub(crate) fn digest(&self) -> String {
        let mut hasher = Xxh3::new();
        for part in &self.parts {
            hasher.update(part.shape.as_bytes());
            hasher.update(&part.value.bytes().len().to_le_bytes());
            hasher.update(part.value.bytes());
        }
        format!("{:032x}", hasher.digest128())
    }

    pub fn into_owned(self) -> Answer<'static> {
        let own = |Part { name, shape, value }| {
            let value = match value {
                PartValue::Scalar(element, bytes) => PartValue::Scalar(element, bytes),
                PartValue::Array { element, bytes, poison } => {
                    PartValue::Array { element, bytes: bytes.into_owned().into(), poison }
                }
                PartValue::Text(text) => PartValue::Text(text),
            };
            Part { name, shape, value }
        };
        Answer { parts: self.parts.into_iter().map(own).collect() }
    }
}

impl Part<'static> {
    pub fn scalar(name: &str, element: Scalar, bits: u64) -> Self {
        Self {
            name: name.to_owned(),
            shape: element.to_string(),
            value: PartValue::Scalar(element, bits.to_le_bytes()),
        }
    }
}

impl PartValue<'_> {
    pub fn element(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(element, _) | Self::Array { element, .. } => Some(*element),
            Self::Text(_) => None,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Scalar(element, bytes) => &bytes[..element.size()],
            Self::Array { bytes, .. } => bytes,
            Self::Text(text) => text.as_bytes(),
        }
    }
}
