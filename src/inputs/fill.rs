//! The built-in ways to fill an array.

use super::{Number, Scalar, Stream};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fill {
    Zeros,
    /// Multiples of 1/256 in [0, 1), so that even long sums of products are exact.
    Unit,
    /// Multiples of 1/128 from 0.5 to 2, whose logarithms average 0. Long products of them stay in
    /// range, and with random signs long sums stay exact.
    NearOne {
        is_signed: bool,
    },
    /// Whole numbers from `min` to `max`, both included.
    Int {
        min: i128,
        max: i128,
    },
    Bits,
    /// 0, 1, 2 and so on, wrapping at the end of the type.
    Ramp,
    /// Following `array[i]` from anywhere visits every index.
    Cycle,
    Permutation,
}

/// Fills a zeroed array. The manifest's checks have made sure that the fill suits the type.
pub fn fill(array: &mut [u8], element: Scalar, fill: Fill, stream: &mut Stream) {
    let whole = |value: i128| element.encode(Number::Int(value)).unwrap_or(value as u64);
    match fill {
        Fill::Zeros => {}
        Fill::Unit => {
            let steps: [u64; 256] = std::array::from_fn(|step| {
                element.encode(Number::Float(step as f64 / 256.0)).unwrap_or_default()
            });
            store(array, element, |_| steps[(stream.bits() >> 56) as usize]);
        }
        Fill::NearOne { is_signed } => {
            let steps: [u64; 512] = std::array::from_fn(|step| {
                let magnitude = (((step % 256) as f64 + 0.5) / 128.0 - 1.0).exp2();
                let sign = if is_signed && step >= 256 { -1.0 } else { 1.0 };
                element
                    .encode(Number::Float(sign * (magnitude * 128.0).round() / 128.0))
                    .unwrap_or_default()
            });
            store(array, element, |_| steps[(stream.bits() >> 55) as usize]);
        }
        Fill::Int { min, max } => {
            let bound = (max - min + 1) as u128;
            store(array, element, |_| whole(min + i128::from(stream.below(bound))));
        }
        Fill::Bits => store(array, element, |_| stream.bits() >> (64 - 8 * element.size())),
        Fill::Ramp => store(array, element, |index| whole(index as i128)),
        Fill::Cycle | Fill::Permutation => {
            store(array, element, |index| whole(index as i128));
            // Sattolo's algorithm is a Fisher-Yates shuffle in which no element stays in place.
            let may_stay = u128::from(fill == Fill::Permutation);
            let size = element.size();
            for last in (1..array.len() / size).rev() {
                let other = stream.below(last as u128 + may_stay) as usize;
                (0..size).for_each(|byte| array.swap(last * size + byte, other * size + byte));
            }
        }
    }
}

fn store(array: &mut [u8], element: Scalar, value: impl FnMut(usize) -> u64) {
    fn sized<const SIZE: usize>(array: &mut [u8], mut value: impl FnMut(usize) -> u64) {
        for (index, slot) in array.as_chunks_mut::<SIZE>().0.iter_mut().enumerate() {
            slot.copy_from_slice(&value(index).to_le_bytes()[..SIZE]);
        }
    }
    match element.size() {
        1 => sized::<1>(array, value),
        2 => sized::<2>(array, value),
        4 => sized::<4>(array, value),
        _ => sized::<8>(array, value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(element: Scalar, how: Fill) -> Vec<f64> {
        let mut array = vec![0; 1000 * element.size()];
        fill(&mut array, element, how, &mut Stream::named(1, "x"));
        array.chunks(element.size()).map(|bytes| element.decode(bytes).as_f64()).collect()
    }

    #[test]
    fn a_cycle_visits_every_index() {
        let next = filled(Scalar::U16, Fill::Cycle);
        let walk =
            std::iter::successors(Some(next[0]), |&at| (at != 0.0).then(|| next[at as usize]));
        assert_eq!(walk.count(), 1000);
    }

    #[test]
    fn whole_numbers_reach_both_ends_and_no_further() {
        let mut values = filled(Scalar::I8, Fill::Int { min: -2, max: 1 });
        values.sort_by(f64::total_cmp);
        values.dedup();
        assert_eq!(values, [-2.0, -1.0, 0.0, 1.0]);
    }

    #[test]
    fn units_are_multiples_of_a_256th() {
        let values = filled(Scalar::F32, Fill::Unit);
        assert!(values.iter().all(|v| (0.0..1.0).contains(v) && (v * 256.0).fract() == 0.0));
        assert!(values.iter().any(|&v| v > 0.9));
    }
}
