//! Keeping a native build, and bringing it back.

use anyhow::{Result, bail};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::folder::Staging;
use super::{Keepable, Kept, Likeness, description, libraries};
use crate::run::Run;
use crate::suite::{Build, Recipe, Suite};
use crate::toolchain::{Built, Library};
use crate::worker::native::Target;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    libraries: Vec<KeptLibrary>,
    /// By file name, the shared libraries that it loads. The C runtime's are named but not kept.
    loads: IndexMap<String, Option<String>>,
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
struct KeptLibrary {
    /// The one kernel that it was built for, if any.
    kernel: Option<String>,
    /// The same code at each link offset.
    images: Vec<String>,
}

impl Code {
    pub fn files(&self) -> Vec<&String> {
        self.libraries
            .iter()
            .flat_map(|library| &library.images)
            .chain(self.loads.values().flatten())
            .collect()
    }

    pub fn likeness(&self, other: &Self, kernel: &str) -> Likeness {
        let is_alike = self.kept_loads() == other.kept_loads()
            && self.env == other.env
            && self.repeat == other.repeat;
        match (
            is_alike,
            self.images(kernel) == other.images(kernel) && self.symbols == other.symbols,
        ) {
            (true, true) => Likeness::Identical,
            (true, false) => Likeness::UpToTheCode,
            (false, _) => Likeness::Different,
        }
    }

    fn kept_loads(&self) -> IndexMap<&String, &String> {
        self.loads.iter().filter_map(|(name, sha256)| Some((name, sha256.as_ref()?))).collect()
    }

    fn images(&self, kernel: &str) -> Option<&[String]> {
        let named = |name| self.libraries.iter().find(|library| library.kernel.as_deref() == name);
        Some(&named(Some(kernel)).or_else(|| named(None))?.images)
    }
}

impl Keepable for Target {
    fn describe(&self, _: &Run, suite: &Suite, staging: &mut Staging) -> Result<description::Code> {
        let mut kept = Vec::new();
        for Library { kernel, images, .. } in &self.built.libraries {
            let images = images.iter().map(|image| staging.add(&libraries::portable(image)?));
            kept.push(KeptLibrary {
                kernel: kernel.clone(),
                images: images.collect::<Result<_>>()?,
            });
        }
        let mut symbols = self.build.symbols.clone();
        let kernels = suite.manifest.kernel.iter();
        symbols.extend(
            kernels.map(|kernel| (kernel.name.clone(), self.build.symbol(kernel).to_owned())),
        );
        Ok(description::Code::Native(Code {
            libraries: kept,
            loads: loads(self, staging)?,
            providers: self.build.libraries.clone(),
            symbols,
            repeat: self.recipe.repeat.clone(),
            empty: self.recipe.empty.clone(),
            env: self.build.env.clone(),
        }))
    }

    fn revive(&self, run: &Run, kept: &Kept, code: &description::Code) -> Result<Self> {
        let description::Code::Native(code) = code else { bail!("it is not a native build") };
        let folder = run.workspace.new_folder()?;
        let beside = folder.join("libraries");
        let loaded = code.kept_loads();
        for (name, sha256) in &loaded {
            kept.restore(sha256, &beside, name)?;
        }
        let mut built = Built::default();
        for (number, KeptLibrary { kernel, images }) in code.libraries.iter().enumerate() {
            anyhow::ensure!(!images.is_empty(), "it has a library with no file");
            let restore = |sha256: &String| {
                kept.restore(sha256, &folder.join(format!("{number}-{sha256:.8}")), "library")
            };
            built.libraries.push(Library {
                kernel: kernel.clone(),
                images: images.iter().map(restore).collect::<Result<_>>()?,
                search_path: Vec::from_iter((!loaded.is_empty()).then(|| beside.clone())),
            });
        }
        let build = Build {
            libraries: code.providers.clone(),
            symbols: code.symbols.clone(),
            env: code.env.clone(),
            ..self.build.clone()
        };
        let recipe =
            Recipe { repeat: code.repeat.clone(), empty: code.empty.clone(), ..Recipe::default() };
        let twin = Self::new(build, recipe, built)?;
        // An old-style run path outranks the kept copies.
        for (name, sha256) in loads(&twin, &mut Staging::default())? {
            anyhow::ensure!(
                sha256.is_none() || sha256.as_ref() == loaded.get(&name).copied(),
                "it would load today's {name}, which is not the one that it was kept with"
            );
        }
        Ok(twin)
    }
}

fn loads(target: &Target, staging: &mut Staging) -> Result<IndexMap<String, Option<String>>> {
    let environment = target.environment()?;
    let mut found = IndexMap::new();
    for library in &target.built.libraries {
        found.extend(libraries::loaded_with(&library.images[0], &environment)?);
    }
    let stage = |(name, path): (String, Option<std::path::PathBuf>)| {
        Ok((name, path.map(|path| staging.add(&libraries::portable(&path)?)).transpose()?))
    };
    found.into_iter().map(stage).collect()
}
