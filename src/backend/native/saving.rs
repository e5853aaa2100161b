//! Saving a native build, and restoring it as a baseline.

use std::rc::Rc;

use anyhow::{Context as _, Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{executor, libraries};
use crate::backend::interface::{Context, Restored, Saver};
use crate::backend::objects::{Objects, Staging};
use crate::backend::saving::BaselineMatch;
use crate::results::Cell;
use crate::suite::{Build, Recipe, Suite};
use crate::toolchain::{Built, Library, NativeBuild};

pub(crate) struct NativeSaver(pub Rc<NativeBuild>);

/// A build's entry in `builds.json`. Files go by their SHA-256.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedNative {
    libraries: Vec<SavedLibrary>,
    /// By file name, the shared libraries that it loads. The C runtime's are named but not saved.
    loads: IndexMap<String, Option<String>>,
    /// Those of them that are preloaded, in order. Version 0.2.0 did not record this.
    #[serde(default)]
    preloaded: Option<Vec<String>>,
    /// Those of them in which a kernel itself may be.
    providers: Vec<String>,
    /// The exported name of each kernel and hook.
    symbols: IndexMap<String, String>,
    repeat: Option<String>,
    empty: Option<String>,
    /// As the manifest wrote it.
    env: IndexMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedLibrary {
    /// The one kernel that it was built for, if any.
    kernel: Option<String>,
    /// The same code at each link offset.
    images: Vec<String>,
}

impl SavedNative {
    fn compare(&self, other: &Self, kernel: &str) -> BaselineMatch {
        let is_alike = self.saved_loads() == other.saved_loads()
            && self.env == other.env
            && other.preloaded.as_ref().is_none_or(|_| self.preloaded == other.preloaded)
            && self.repeat == other.repeat;
        match (
            is_alike,
            self.images(kernel) == other.images(kernel) && self.symbols == other.symbols,
        ) {
            (true, true) => BaselineMatch::Identical,
            (true, false) => BaselineMatch::SameIfCodeMatches,
            (false, _) => BaselineMatch::Different,
        }
    }

    fn saved_loads(&self) -> IndexMap<&String, &String> {
        self.loads.iter().filter_map(|(name, sha256)| Some((name, sha256.as_ref()?))).collect()
    }

    fn images(&self, kernel: &str) -> Option<&[String]> {
        let named = |name| self.libraries.iter().find(|library| library.kernel.as_deref() == name);
        Some(&named(Some(kernel)).or_else(|| named(None))?.images)
    }

    fn of(binary: &NativeBuild, suite: &Suite, staging: &mut Staging) -> Result<Self> {
        let mut saved = Vec::new();
        for Library { kernel, images, .. } in &binary.built.libraries {
            let images = images.iter().map(|image| staging.add(&libraries::portable(image)?));
            saved.push(SavedLibrary {
                kernel: kernel.clone(),
                images: images.collect::<Result<_>>()?,
            });
        }
        let mut symbols = binary.build.symbols.clone();
        symbols.extend(binary.build.exports.clone());
        let kernels = suite.manifest.kernel.iter();
        symbols.extend(
            kernels.map(|kernel| (kernel.name.clone(), binary.build.symbol(kernel).to_owned())),
        );
        Ok(Self {
            libraries: saved,
            loads: loads(binary, staging)?,
            preloaded: Some(libraries::preloaded(&binary.environment()?)),
            providers: binary.build.libraries.clone(),
            symbols,
            repeat: binary.recipe.repeat.clone(),
            empty: binary.recipe.empty.clone(),
            env: binary.build.env.clone(),
        })
    }
}

impl Saver for NativeSaver {
    fn save(&self, context: &Context, staging: &mut Staging) -> Result<Value> {
        Ok(json!({ "native": SavedNative::of(&self.0, context.suite, staging)? }))
    }

    fn restore(&self, context: &Context, objects: &Objects, entry: &Value) -> Result<Restored> {
        let saved =
            SavedNative::deserialize(entry.get("native").context("it is not a native build")?)?;
        let folder = context.workspace.new_folder()?;
        let beside = folder.join("libraries");
        let loaded = saved.saved_loads();
        for (name, sha256) in &loaded {
            objects.restore(sha256, &beside, name)?;
        }
        let mut built = Built::default();
        for (number, SavedLibrary { kernel, images }) in saved.libraries.iter().enumerate() {
            ensure!(!images.is_empty(), "it has a library with no file");
            let restore = |sha256: &String| {
                objects.restore(sha256, &folder.join(format!("{number}-{sha256:.8}")), "library")
            };
            built.libraries.push(Library {
                kernel: kernel.clone(),
                images: images.iter().map(restore).collect::<Result<_>>()?,
                search_path: Vec::from_iter((!loaded.is_empty()).then(|| beside.clone())),
                ..Library::default()
            });
        }
        let mut env = saved.env.clone();
        let today = libraries::preloaded(&self.0.environment()?);
        if let Some(names) =
            saved.preloaded.as_ref().filter(|names| !names.is_empty() || !today.is_empty())
        {
            // Named without a folder, they are found among the saved copies.
            env.insert(libraries::PRELOAD.to_owned(), names.join(":"));
        }
        let build = Build {
            libraries: saved.providers.clone(),
            symbols: saved.symbols.clone(),
            exports: IndexMap::new(),
            env,
            ..self.0.build.clone()
        };
        let recipe = Recipe {
            repeat: saved.repeat.clone(),
            empty: saved.empty.clone(),
            ..self.0.recipe.clone()
        };
        let baseline = NativeBuild::new(build, recipe, built)?;
        // An old-style run path outranks the saved copies.
        for (name, sha256) in loads(&baseline, &mut Staging::default())? {
            ensure!(
                sha256.is_none() || sha256.as_ref() == loaded.get(&name).copied(),
                "it would load today's {name}, which is not the one that it was kept with"
            );
        }
        let mut executor = executor::new(context, &Rc::new(baseline))?;
        // The saved results say what became of its cells, so only their code is needed.
        for cell in executor.cells.values_mut() {
            *cell = Cell { machine_code: cell.machine_code.take(), ..Cell::default() };
        }
        let current = SavedNative::of(&self.0, context.suite, &mut Staging::default())?;
        let rows = context.suite.rows.iter();
        Ok(Restored {
            executor,
            matches: rows.map(|row| current.compare(&saved, &row.kernel.name)).collect(),
        })
    }
}

fn loads(binary: &NativeBuild, staging: &mut Staging) -> Result<IndexMap<String, Option<String>>> {
    let environment = binary.environment()?;
    let mut found = IndexMap::new();
    for library in &binary.built.libraries {
        found.extend(libraries::loaded_with(&library.images[0], &environment)?);
    }
    let stage = |(name, path): (String, Option<std::path::PathBuf>)| {
        Ok((name, path.map(|path| staging.add(&libraries::portable(&path)?)).transpose()?))
    };
    found.into_iter().map(stage).collect()
}
