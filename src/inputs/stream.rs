//! The xorshift64* generator, for inputs and for shuffling.

use sha2::{Digest, Sha256};

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Stream(u64);

impl Stream {
    /// Each name gets an independent stream, so that adding an array changes no other array.
    pub fn named(seed: u64, name: &str) -> Self {
        let hash = Sha256::new_with_prefix(seed.to_le_bytes()).chain_update(name).finalize();
        let state = hash[..8].iter().rev().fold(0, |state, &byte| state << 8 | u64::from(byte));
        // Zero is the generator's fixed point.
        Self(state.max(1))
    }

    pub fn bits(&mut self) -> u64 {
        self.0 ^= self.0 >> 12;
        self.0 ^= self.0 << 25;
        self.0 ^= self.0 >> 27;
        self.0.wrapping_mul(0x2545_F491_4F6C_DD1D)
    }

    /// A value in `0..bound`, for a bound up to 2^64. It uses the high bits, which are more random.
    pub fn below(&mut self, bound: u128) -> u64 {
        ((u128::from(self.bits()) * bound) >> 64) as u64
    }

    pub(crate) fn shuffled<T>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u128 + 1) as usize);
        }
        items
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Vigna's xorshift64* (shifts 12, 25, 27; multiplier 2685821657736338717) from state 1.
    #[test]
    fn follows_the_published_arithmetic() {
        let mut stream = Stream(1);
        assert_eq!(stream.bits(), 0x200_0001_u64.wrapping_mul(2_685_821_657_736_338_717));
        assert_eq!(stream.bits(), 12_380_297_144_915_551_517);
        assert_eq!(stream.bits(), 13_389_498_078_930_870_103);
    }

    #[test]
    fn a_stream_depends_on_its_seed_and_name() {
        let first = |seed, name| Stream::named(seed, name).bits();
        assert_eq!(first(1, "x"), first(1, "x"));
        assert_ne!(first(1, "x"), first(1, "y"));
        assert_ne!(first(1, "x"), first(2, "x"));
    }
}
