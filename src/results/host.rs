//! Describes the machine that a run was measured on.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{arch, digest};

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
    pub governor: Option<String>,
    pub boost: Option<bool>,
}

impl Host {
    /// Call this before pinning, which hides the other cores.
    pub fn read(core: Option<usize>) -> Self {
        let uname = rustix::system::uname();
        let memory = rustix::system::sysinfo();
        let cpu = read("/proc/cpuinfo").and_then(|info| {
            let line = info.lines().find(|line| line.starts_with(arch::CPUINFO_MODEL_KEY))?;
            Some(line.split_once(':')?.1.trim().to_owned())
        });
        let identity = format!("yardstick {:?}", (read("/etc/machine-id"), uname.nodename(), &cpu));
        let setting = |name: &str| read(format!("/sys/devices/system/cpu/{name}"));
        Self {
            id: short_digest(identity),
            other_ids: (["/etc/machine-id", "/proc/sys/kernel/random/boot_id"].into_iter())
                .filter_map(|path| read(path).filter(|text| !text.is_empty()))
                .map(|text| short_digest(format!("yardstick {:?}", (text, &cpu))))
                .collect(),
            cpu,
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            memory_bytes: memory.totalram * u64::from(memory.mem_unit),
            kernel: uname.release().to_string_lossy().into_owned(),
            core,
            governor: setting(&format!("cpu{}/cpufreq/scaling_governor", core.unwrap_or(0))),
            boost: (setting("cpufreq/boost").map(|boost| boost == "1"))
                .or_else(|| setting(arch::NO_BOOST_FILE?).map(|off| off == "0")),
        }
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

fn read(path: impl AsRef<Path>) -> Option<String> {
    Some(std::fs::read_to_string(path).ok()?.trim().to_owned())
}
