//! The x86-64 microarchitecture levels, and which of them an instruction needs.

use iced_x86::{CpuidFeature, EncodingKind, Mnemonic};
use serde::{Deserialize, Serialize};

use super::Instruction;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum IsaLevel {
    #[default]
    #[serde(rename = "x86-64")]
    Baseline,
    #[serde(rename = "x86-64-v2")]
    V2,
    #[serde(rename = "x86-64-v3")]
    V3,
    #[serde(rename = "x86-64-v4")]
    V4,
}

impl IsaLevel {
    /// The highest level that this CPU has in full.
    pub fn of_host() -> Self {
        macro_rules! has {
            ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        if !has!("cmpxchg16b" "popcnt" "sse3" "ssse3" "sse4.1" "sse4.2") {
            Self::Baseline
        } else if !has!("avx" "avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe") {
            Self::V2
        } else if !has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl") {
            Self::V3
        } else {
            Self::V4
        }
    }
}

impl std::fmt::Display for IsaLevel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

impl Instruction {
    /// The CPU features above baseline that this instruction needs, each with its level. A feature
    /// in no level, such as AES, gets the lowest level above baseline that has its encoding.
    pub(crate) fn extensions(&self) -> impl Iterator<Item = (IsaLevel, String)> {
        use CpuidFeature::*;
        // Baseline compilers write `rep bsf`, which has the bytes of `tzcnt` and runs anywhere.
        let runs_anywhere = matches!(self.0.mnemonic(), Mnemonic::Tzcnt | Mnemonic::Xgetbv);
        let features = if runs_anywhere { &[] } else { self.0.cpuid_features() };
        let encoding = self.0.encoding();
        let is_lahf = matches!(self.0.mnemonic(), Mnemonic::Lahf | Mnemonic::Sahf);
        let level = move |feature: &CpuidFeature| match feature {
            INTEL8086 | INTEL186 | INTEL286 | INTEL386 | INTEL486 | X64 | CMOV | CX8 | CPUID
            | FPU | FPU287 | FPU387 | FXSR | MMX | SSE | SSE2 | SYSCALL | TSC | CLFSH
                if !is_lahf =>
            {
                None
            }
            // These do nothing on a CPU that lacks them.
            MULTIBYTENOP | PAUSE | CET_IBT | PREFETCHW => None,
            AVX512F | AVX512BW | AVX512DQ => Some(IsaLevel::V4),
            _ if encoding == EncodingKind::EVEX => Some(IsaLevel::V4),
            LZCNT | MOVBE | ADX => Some(IsaLevel::V3),
            _ if encoding != EncodingKind::Legacy => Some(IsaLevel::V3),
            _ => Some(IsaLevel::V2),
        };
        features.iter().filter_map(move |feature| {
            Some((level(feature)?, if is_lahf { "LAHF".into() } else { format!("{feature:?}") }))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::IsaLevel::*;
    use crate::arch::decode;

    #[test]
    fn each_instruction_has_its_level() {
        for (bytes, level) in [
            ("0f58c1", None),           // addps
            ("f30fbcc1", None),         // rep bsf
            ("f30f1efa", None),         // endbr64
            ("f30fb8c1", Some(V2)),     // popcnt
            ("660f3840c1", Some(V2)),   // pmulld
            ("660f38dcc1", Some(V2)),   // aesenc
            ("f30fbdc1", Some(V3)),     // lzcnt
            ("c5f058c2", Some(V3)),     // vaddps xmm
            ("c4e279f7c1", Some(V3)),   // shlx
            ("c5f892c8", Some(V4)),     // kmovw
            ("62f1744858c2", Some(V4)), // vaddps zmm
        ] {
            let instruction = decode(&hex::decode(bytes).unwrap(), 0).next().unwrap();
            assert_eq!(instruction.extensions().map(|(level, _)| level).max(), level, "{bytes}");
        }
    }
}
