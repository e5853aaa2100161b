//! Describes the machine that a run was measured on.

use serde::{Deserialize, Serialize};

use crate::topology::{self, CoreKind, CoreKinds, read};
use crate::{arch, digest};

/// A core counts as shared with other work if a busy thread waits for it over this share of the time.
pub(crate) const SHARED_CORE_WAITING: f64 = 0.1;
/// Most stretches of up to this length fit between two turns of another process.
pub(crate) const UNINTERRUPTED_NS: u64 = 200_000;

/// A field that could not be read is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Host {
    /// A digest that tells machines apart without naming them.
    pub id: String,
    /// Further such digests, which a new host name does not change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_ids: Vec<String>,
    pub cpu: Option<String>,
    pub cores: usize,
    pub memory_bytes: u64,
    pub kernel: String,
    /// The core that workers were pinned to.
    pub core: Option<usize>,
    /// That core's kind, if the CPU has more than one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub core_kind: Option<CoreKind>,
    pub governor: Option<String>,
    pub boost: Option<bool>,
}

impl Host {
    /// Call this before pinning, which hides the other cores.
    pub fn read(core: Option<usize>) -> Self {
        let uname = rustix::system::uname();
        let memory = rustix::system::sysinfo();
        let cpu = topology::cpuinfo(arch::CPUINFO_MODEL_KEY);
        let identity = format!("yardstick {:?}", (read("/etc/machine-id"), uname.nodename(), &cpu));
        let mut host = Self {
            id: short_digest(identity),
            other_ids: (["/etc/machine-id", "/proc/sys/kernel/random/boot_id"].into_iter())
                .filter_map(|path| read(path).filter(|text| !text.is_empty()))
                .map(|text| short_digest(format!("yardstick {:?}", (text, &cpu))))
                .collect(),
            cpu,
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            memory_bytes: memory.totalram * u64::from(memory.mem_unit),
            kernel: uname.release().to_string_lossy().into_owned(),
            boost: (setting("cpufreq/boost").map(|boost| boost == "1"))
                .or_else(|| setting(arch::NO_BOOST_FILE?).map(|off| off == "0")),
            ..Self::default()
        };
        host.set_core(core);
        host
    }

    pub(crate) fn set_core(&mut self, core: Option<usize>) {
        self.core = core;
        self.core_kind = core.and_then(|core| CoreKinds::read().of(core));
        self.governor = setting(&format!("cpu{}/cpufreq/scaling_governor", core.unwrap_or(0)));
    }

    pub(crate) fn is_same_machine(&self, other: &Self) -> bool {
        self.id == other.id || self.other_ids.iter().any(|id| other.other_ids.contains(id))
    }
}

fn short_digest(text: String) -> String {
    digest::of_bytes(text)[..12].to_owned()
}

/// The one-minute load average.
pub(crate) fn load_average() -> f64 {
    const FIXED_POINT_ONE: f64 = 65536.0;
    (rustix::system::sysinfo().loads[0] as f64 / FIXED_POINT_ONE * 100.0).round() / 100.0
}

fn setting(name: &str) -> Option<String> {
    read(format!("/sys/devices/system/cpu/{name}"))
}
