//! A compiled native build: its libraries, their exports, and the environment that loads them.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};

use super::link::TLS_MARKER;
use super::{Built, Library};
use crate::elf;
use crate::suite::{Build, Kernel, Recipe};

/// glibc gives a library that is loaded late no fixed place for variables aligned more than this.
const MAX_TLS_ALIGNMENT: u64 = 64;

#[derive(Clone, Debug)]
pub struct NativeBuild {
    pub build: Build,
    pub recipe: Recipe,
    pub built: Built,
    /// The largest block of thread-local variables among its libraries.
    pub thread_local_bytes: u64,
    /// Whether a worker can reach those as an executable would.
    pub can_fix_thread_locals: bool,
    /// The address of each exported function's code, by library and then by image.
    exports: Vec<Vec<HashMap<String, u64>>>,
}

impl NativeBuild {
    pub fn new(build: Build, recipe: Recipe, built: Built) -> Result<Self> {
        let exports = |library: &Library| {
            library.images.iter().map(|image| code_addresses(image, &recipe)).collect()
        };
        let exports = built.libraries.iter().map(exports).collect::<Result<_>>()?;
        let (mut thread_local_bytes, mut can_fix_thread_locals) = (0, true);
        for library in &built.libraries {
            let bytes = fs_err::read(&library.images[0])?;
            let (size, alignment) = elf::thread_locals(&bytes)?;
            thread_local_bytes = thread_local_bytes.max(size + alignment);
            can_fix_thread_locals &=
                alignment <= MAX_TLS_ALIGNMENT && elf::imports(&bytes, TLS_MARKER)?;
        }
        Ok(Self { build, recipe, built, thread_local_bytes, can_fix_thread_locals, exports })
    }

    pub fn library(&self, kernel: &Kernel) -> Result<&Library> {
        self.built.library(kernel).context("has no library for this kernel")
    }

    /// The kernel's address in each image. Empty if the build's own code does not export it.
    pub fn addresses(&self, kernel: &Kernel) -> Vec<u64> {
        let library = self.built.library(kernel);
        let position = self.built.libraries.iter().position(|other| Some(other) == library);
        let images = position.map_or(&[][..], |position| &self.exports[position]);
        images
            .iter()
            .filter_map(|exports| exports.get(self.build.symbol(kernel)).copied())
            .collect()
    }

    pub(crate) fn environment(&self) -> Result<HashMap<String, OsString>> {
        let own = self.build.environment().into_iter().map(|(name, value)| (name, value.into()));
        let mut environment: HashMap<String, OsString> = own.collect();
        let mut folders: Vec<_> =
            self.built.libraries.iter().flat_map(|library| library.search_path.clone()).collect();
        if !folders.is_empty() {
            let given = environment
                .remove("LD_LIBRARY_PATH")
                .or_else(|| std::env::var_os("LD_LIBRARY_PATH"));
            folders.extend(given.iter().flat_map(std::env::split_paths));
            environment.insert("LD_LIBRARY_PATH".into(), std::env::join_paths(folders)?);
        }
        Ok(environment)
    }
}

/// The address of each export's code. For a wrapper, that is the address of the wrapped body.
fn code_addresses(image: &Path, recipe: &Recipe) -> Result<HashMap<String, u64>> {
    let bytes = fs_err::read(image)?;
    let mut exports = elf::exports(&bytes)?;
    if recipe.body.is_some() {
        let symbols = elf::symbols(&bytes)?;
        for (symbol, address) in &mut exports {
            *address =
                *recipe.body_symbol(symbol).and_then(|body| symbols.get(&body)).unwrap_or(address);
        }
    }
    Ok(exports)
}
