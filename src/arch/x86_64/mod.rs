//! x86-64. The module of another instruction set must export the same names.

mod call;
mod decode;
mod float_mode;
mod isa;
mod linking;
mod signal;
mod tls;
mod work;

pub(crate) use call::{Arguments, CallLoop, RETURN, Returned};
pub use decode::{Instruction, decode};
pub(crate) use float_mode::FloatMode;
pub use isa::IsaLevel;
pub(crate) use linking::{
    PAGE_BYTES, PLT_STUB_INSTRUCTIONS, TARGET_TRIPLE, jump_table_targets, relocation,
};
pub(crate) use signal::SignalContext;
pub(crate) use tls::{TLS_DISTANCE, TLS_MODULE, direct_tls_accesses};
pub(crate) use work::{CONDITIONAL_MOVE_NAMES, packed_arithmetic, wide_access_bits};

/// The key of the processor's name in /proc/cpuinfo.
pub(crate) const CPUINFO_MODEL_KEY: &str = "model name";
/// The file below /sys/devices/system/cpu that reads 1 if a vendor's driver has turned boost off.
pub(crate) const NO_BOOST_FILE: Option<&str> = Some("intel_pstate/no_turbo");
/// A hybrid CPU has a PMU for each kind of core, and an event counts on only one of them.
pub(crate) const HYBRID_PMUS: &[&str] = &[PERFORMANCE_PMU, "cpu_atom", "cpu_lowpower"];
pub(crate) const PERFORMANCE_PMU: &str = "cpu_core";
/// The key of the processor's maker in /proc/cpuinfo.
pub(crate) const CPUINFO_VENDOR_KEY: &str = "vendor_id";
/// By maker, the cache whose misses Linux counts as `cache-misses`.
pub(crate) const COUNTED_CACHES: &[(&str, &str)] =
    &[("GenuineIntel", "last-level"), ("AuthenticAMD", "L2"), ("HygonGenuine", "L2")];
