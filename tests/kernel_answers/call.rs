//! A kernel's arguments and results as exact numbers, whatever their C types.

use yardstick::backend::PartValue;
use yardstick::inputs::Number;

/// Each argument's elements, by position. An output has none.
pub struct Call(pub Vec<Vec<Number>>);

impl Call {
    pub fn ints(&self, position: usize) -> Vec<i128> {
        self.0[position].iter().map(|number| number.whole().unwrap()).collect()
    }

    pub fn int(&self, position: usize) -> i128 {
        self.ints(position)[0]
    }

    pub fn size(&self, position: usize) -> usize {
        self.int(position).try_into().unwrap()
    }

    pub fn bytes(&self, position: usize) -> Vec<u8> {
        self.ints(position).into_iter().map(|byte| byte.try_into().unwrap()).collect()
    }

    /// Floats as whole numbers of 256ths, so that the calculations never round.
    pub fn fixed(&self, position: usize) -> Vec<i128> {
        let scaled = |number: &Number| Number::Float(number.as_f64() * 256.0).whole().unwrap();
        self.0[position].iter().map(scaled).collect()
    }
}

/// The return value or one output.
pub enum Expected {
    Exactly(Vec<Number>),
    /// A sum that rounds: within this relative distance of the true value, and not equal to it.
    Rounded {
        exact: f64,
        within: f64,
    },
}

pub fn ints(values: impl IntoIterator<Item = i128>) -> Expected {
    Expected::Exactly(values.into_iter().map(Number::Int).collect())
}

pub fn int(value: i128) -> Expected {
    ints([value])
}

pub fn count(items: impl Iterator) -> Expected {
    int(items.count() as i128)
}

pub fn fractions(numerators: impl IntoIterator<Item = i128>, denominator: f64) -> Expected {
    let fraction = |numerator| Number::Float(numerator as f64 / denominator);
    Expected::Exactly(numerators.into_iter().map(fraction).collect())
}

/// The value modulo 2^64.
pub fn wrap(value: i128) -> i128 {
    value.rem_euclid(1 << 64)
}

pub fn dot(x: &[i128], y: &[i128]) -> i128 {
    assert_eq!(x.len(), y.len());
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

impl Expected {
    pub fn check(&self, value: &PartValue, place: &str) {
        let (PartValue::Scalar(element, _) | PartValue::Array { element, .. }) = value else {
            panic!("{place} is not numeric");
        };
        let found: Vec<_> =
            value.bytes().chunks(element.size()).map(|bytes| element.decode(bytes)).collect();
        match *self {
            Self::Exactly(ref expected) => {
                assert_eq!(found.len(), expected.len(), "{place}: number of elements");
                for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
                    assert_eq!(found, expected, "{place}, element {index}");
                }
            }
            Self::Rounded { exact, within } => {
                let error = (found[0].as_f64() / exact - 1.0).abs();
                assert!(0.0 < error && error <= within, "{place}: {} for {exact}", found[0]);
            }
        }
    }
}
