//! Arrays of the kind that a manifest describes, from a generator of the plain loop's own.

use anyhow::{Context, Result, bail};

use super::manifest::Array;

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ bits >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.bits() as usize % bound
    }
}

impl Array {
    pub fn set_count(&self) -> usize {
        self.sets.unwrap_or(1)
    }

    fn element_bytes(&self) -> usize {
        match &self.element[1..] {
            "8" => 1,
            "16" => 2,
            "32" => 4,
            _ => 8,
        }
    }

    /// Each set begins on a cache line.
    pub fn set_bytes(&self) -> usize {
        (self.len * self.element_bytes()).next_multiple_of(64)
    }

    pub fn total_bytes(&self) -> usize {
        self.set_bytes() * self.set_count()
    }

    /// All the sets, one after another.
    pub fn contents(&self, random: &mut Random) -> Result<Vec<u8>> {
        let (mut bytes, size) = (vec![0; self.total_bytes()], self.element_bytes());
        for set in bytes.chunks_mut(self.set_bytes()) {
            for (element, bits) in set.chunks_mut(size).zip(self.elements(random)?) {
                element.copy_from_slice(&bits.to_le_bytes()[..size]);
            }
        }
        Ok(bytes)
    }

    /// The bits of each element of one set.
    fn elements(&self, random: &mut Random) -> Result<Vec<u64>> {
        let float = |value: f64| match self.element.as_str() {
            "f32" => u64::from((value as f32).to_bits()),
            _ => value.to_bits(),
        };
        let is_float = self.element.starts_with('f');
        let whole = |value: i64| if is_float { float(value as f64) } else { value as u64 };
        let indices = 0..self.len as i64;
        Ok(match self.fill.as_deref().unwrap_or("zeros") {
            "zeros" => vec![0; self.len],
            "bits" => indices.map(|_| random.bits()).collect(),
            "unit" => indices.map(|_| float(random.below(256) as f64 / 256.0)).collect(),
            fill @ ("signed" | "positive") => {
                let element = |_| {
                    let size = (random.bits() as f64 / 2f64.powi(63) - 1.0).exp2();
                    float(if fill == "signed" && random.below(2) == 0 { -size } else { size })
                };
                indices.map(element).collect()
            }
            "ramp" => indices.map(whole).collect(),
            "int" => {
                let (min, max) = self.min.zip(self.max).context("`int` needs `min` and `max`")?;
                let count = (max - min + 1) as usize;
                indices.map(|_| whole(min + random.below(count) as i64)).collect()
            }
            fill @ ("permutation" | "cycle") => {
                let mut elements: Vec<u64> = indices.map(whole).collect();
                for last in (1..self.len).rev() {
                    // A shuffle that leaves no element in place makes one cycle.
                    elements.swap(last, random.below(last + usize::from(fill != "cycle")));
                }
                elements
            }
            fill => bail!("the plain loop does not support the fill `{fill}`"),
        })
    }
}
