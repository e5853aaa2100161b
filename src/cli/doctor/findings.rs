//! `doctor`: what this machine has, and what makes it noisy.

use std::time::Duration;

use anyhow::Result;

use crate::arch::NO_BOOST_FILE;
use crate::backend::python::build::{Folders, Interpreter, Needs, Versions};
use crate::counters::valgrind::Valgrind;
use crate::counters::{Count, Meter};
use crate::experiment::Core;
use crate::results::{Event, Host, load_average};
use crate::suite::recipe::Output;
use crate::suite::{self, Build, Kind, Recipe};
use crate::toolchain::{Compiler, Placeholders, Runner};
use crate::topology::{self, CoreKind};
use crate::workspace::Workspace;

const PATIENCE: Duration = Duration::from_secs(20);

pub(crate) struct Diagnosis {
    pub name: String,
    pub found: String,
    /// What to do about it, if it is missing or harmful.
    pub remedy: Option<String>,
}

impl Diagnosis {
    pub fn new(name: &str, found: impl ToString, remedy: Option<&str>) -> Self {
        Self { name: name.to_owned(), found: found.to_string(), remedy: remedy.map(str::to_owned) }
    }
}

pub fn toolchains(workspace: &Workspace) -> Result<Vec<Diagnosis>> {
    let mut recipes = suite::toolchains(workspace.data_folder()?)?;
    recipes.retain(|_, recipe| !recipe.output.is_python());
    let work = workspace.new_folder()?;
    crate::parallel::map(recipes.into_iter().collect(), |(name, recipe): (String, Recipe)| {
        let Ok(compiler) = Compiler::find(&Build::default(), &recipe) else {
            return Ok(Diagnosis::new(&name, "not found", recipe.install.as_deref()));
        };
        let placeholders = Placeholders::default().with_list("compiler", compiler.command.clone());
        Ok(match compiler.version(&recipe, &Runner::new(&work, PATIENCE)?, &placeholders) {
            Ok(version) => Diagnosis::new(&name, version.unwrap_or_default(), None),
            Err(error) => Diagnosis::new(&name, "unusable", Some(&error.to_string())),
        })
    })
}

/// The interpreter that each built-in Python suite would use.
pub(crate) fn interpreters(workspace: &Workspace) -> Result<Vec<Diagnosis>> {
    let data = workspace.data_folder()?;
    let place = Folders::open(workspace, PATIENCE)?;
    let named = std::env::var("PYTHON").ok().filter(|name| !name.is_empty());
    let mut findings = Vec::new();
    for name in suite::BUILT_IN {
        let suite = suite::load(&suite::locate(name, data, data)?, data)?;
        if suite.kind() == Kind::Python {
            let versions = Versions::parse(suite.manifest.python.as_deref())?;
            let headers = suite
                .manifest
                .build
                .iter()
                .filter_map(|build| suite.recipe(build))
                .any(|recipe| recipe.output == Output::Extension);
            findings.push(
                match Interpreter::find(
                    named.as_deref(),
                    &Needs { versions: &versions, headers, packages: true },
                    &place,
                ) {
                    Ok(found) => Diagnosis::new(
                        &format!("for {name}"),
                        format!("CPython {} at {}", found.name(), found.executable.display()),
                        None,
                    ),
                    Err(error) => Diagnosis::new(
                        &format!("for {name}"),
                        "none suits",
                        Some(&error.to_string()),
                    ),
                },
            );
        }
    }
    Ok(findings)
}

/// What this machine can count, by trying.
pub fn counters() -> Vec<Diagnosis> {
    let mut meter = Meter::open(std::process::id());
    meter.count(|| std::hint::black_box(0));
    let finding = |(event, count): (Event, Result<Count, String>)| match count {
        Ok(_) => Diagnosis::new(event.name(), "counted", None),
        Err(reason) => Diagnosis::new(event.name(), "not counted", Some(&reason)),
    };
    let valgrind = match Valgrind::find("".as_ref()) {
        Some(_) => Diagnosis::new("valgrind", "found", None),
        None => Diagnosis::new(
            "valgrind",
            "not found",
            Some(
                "It counts instructions exactly, as --by-instructions needs: apt install valgrind",
            ),
        ),
    };
    meter.read().0.into_iter().map(finding).chain([valgrind]).collect()
}

pub fn noise() -> Result<Vec<Diagnosis>> {
    let core = Core::candidates(None)?[0];
    let host = Host::read(Some(core));
    let read = |path: &str| topology::read(path).unwrap_or_default();
    let load = load_average();
    let is_virtual = read("/proc/cpuinfo").split_whitespace().any(|flag| flag == "hypervisor");
    let siblings =
        read(&format!("/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list"));
    let has_sibling = siblings.contains([',', '-']);
    let clock = read("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    let vendors = NO_BOOST_FILE.map(|file| format!(", or 1 to /sys/devices/system/cpu/{file}"));
    let no_boost = format!(
        "The clock follows the temperature: write 0 to /sys/devices/system/cpu/cpufreq/boost{}.",
        vendors.unwrap_or_default()
    );
    let kind = host.core_kind.map(|kind| format!(" ({})", kind.name())).unwrap_or_default();
    let unknown = "cannot be read here";

    Ok(vec![
        Diagnosis::new(
            "core",
            format!(
                "{core}{kind}, on {} of {}",
                host.cpu.as_deref().unwrap_or("a CPU"),
                host.cores
            ),
            (host.core_kind == Some(CoreKind::Efficiency))
                .then_some("This process may use no performance core: allow one with taskset."),
        ),
        Diagnosis::new(
            "load",
            format!("{load:.2}"),
            (load > host.cores as f64 / 2.0)
                .then_some("Stop other work, or keep it off this core with taskset."),
        ),
        Diagnosis::new(
            "governor",
            host.governor.as_deref().unwrap_or(unknown),
            (host.governor.as_ref().filter(|governor| *governor != "performance"))
                .map(|_| "The clock follows the load: sudo cpupower frequency-set -g performance"),
        ),
        Diagnosis::new(
            "boost",
            host.boost.map_or(unknown, |boost| if boost { "on" } else { "off" }),
            (host.boost == Some(true)).then_some(&no_boost),
        ),
        Diagnosis::new(
            "hyperthreads",
            if has_sibling {
                format!("CPUs {siblings} share the core")
            } else {
                "none seen on this core".to_owned()
            },
            has_sibling.then_some(
                "Keep the other one idle, or write `off` to /sys/devices/system/cpu/smt/control.",
            ),
        ),
        Diagnosis::new(
            "virtual machine",
            if is_virtual { "yes" } else { "no" },
            is_virtual.then_some(
                "Other guests move the times. Trust ratios within a run, and gate with --against.",
            ),
        ),
        Diagnosis::new(
            "clock source",
            if clock.is_empty() { unknown } else { &clock },
            ["hpet", "acpi_pm", "jiffies"]
                .contains(&&*clock)
                .then_some("It is slow or coarse: use tsc, or a longer --sample-time."),
        ),
    ])
}
