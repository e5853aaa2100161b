//! Finds the code that a kernel can reach, and from it the fingerprint, size and ISA level.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use indexmap::IndexSet;
use xxhash_rust::xxh3::Xxh3Default;

use super::fragment::{Fragment, FragmentId};
use super::image::{ElfImage, Pointer};
use super::stateless::is_pure;
use crate::elf;
use crate::results::MachineCode;
use crate::suite::Kernel;
use crate::toolchain::NativeBuild;

/// Every build on a machine shares these libraries, so a symbol's name identifies its code.
const SYSTEM_LIBRARIES: [&str; 8] = [
    "libc.so",
    "libm.so",
    "libmvec.so",
    "libdl.so",
    "libpthread.so",
    "libgcc_s.so",
    "libstdc++.so",
    "ld-linux",
];

/// Analyses one library of a build. Each fragment is read once, however many kernels reach it.
pub(crate) struct Analyser<'a, 'data> {
    image: &'a ElfImage<'data>,
    target: &'a NativeBuild,
    has_only_system_libraries: bool,
    fragments: HashMap<FragmentId<'data>, Rc<Fragment<'data>>>,
}

pub(crate) struct Reach<'data> {
    pub machine_code: MachineCode,
    pub is_stateless: bool,
    /// The instruction that needs the highest ISA level, and its function.
    pub highest: Option<String>,
    /// The address of the language's own repeat loop, which calls the kernel.
    pub repeater: Option<u64>,
    /// The fragments that the kernel certainly uses, itself first, with their instruction hashes.
    places: Vec<(FragmentId<'data>, u128)>,
}

impl Reach<'_> {
    /// The start address of each reachable function.
    pub(crate) fn functions(&self) -> impl Iterator<Item = u64> {
        self.hashed_functions().map(|(start, _)| start)
    }

    pub(crate) fn imports(&self, name: &str) -> bool {
        self.places.iter().any(|(place, _)| *place == FragmentId::Import(name))
    }

    /// Maps each function's address to its address in `other`, if all have the same instructions.
    pub(crate) fn moves_to(&self, other: &Reach) -> Option<HashMap<u64, u64>> {
        let hashes =
            |reach: &Reach| reach.hashed_functions().map(|(_, hash)| hash).collect::<Vec<_>>();
        (hashes(self) == hashes(other)).then(|| self.functions().zip(other.functions()).collect())
    }

    fn hashed_functions(&self) -> impl Iterator<Item = (u64, u128)> {
        self.places.iter().filter_map(|(place, hash)| match place {
            FragmentId::Code(code) => Some((code.start, *hash)),
            _ => None,
        })
    }
}

impl<'a, 'data> Analyser<'a, 'data> {
    pub fn new(image: &'a ElfImage<'data>, target: &'a NativeBuild) -> Result<Self> {
        let is_system = |name: &String| SYSTEM_LIBRARIES.iter().any(|own| name.starts_with(own));
        let has_only_system_libraries = elf::needed(image.file.data())?.iter().all(is_system)
            && elf::run_path(image.file.data())?.is_empty()
            && !target.build.env.keys().any(|name| name.starts_with("LD_"));
        Ok(Self { image, target, has_only_system_libraries, fragments: HashMap::new() })
    }

    /// Returns `None` if the library does not contain the kernel.
    pub fn kernel(&mut self, kernel: &Kernel) -> Option<Reach<'data>> {
        let NativeBuild { build, recipe, .. } = self.target;
        let symbol = build.symbol(kernel);
        let entry = self.body(symbol)?;
        let places = self.closure(&[entry], |image, to, is_certain| {
            let is_runtime = |start| {
                let name = image.name(start).unwrap_or_default();
                recipe.runtime.iter().any(|prefix| name.trim_start_matches('<').starts_with(prefix))
            };
            is_certain && !matches!(to, FragmentId::Code(code) if is_runtime(code.start))
        });
        let mut machine_code = MachineCode::default();
        let mut highest = None;
        for place in &places {
            let fragment = self.fragment(place);
            machine_code.bytes += fragment.code_bytes;
            for (feature, (level, instruction)) in &fragment.extensions {
                machine_code.extensions.push(feature.clone());
                if *level > machine_code.isa {
                    machine_code.isa = *level;
                    let function = self.image.function_name(instruction.address());
                    highest = Some(format!("`{}` in {function}", instruction.text(None)));
                }
            }
        }
        machine_code.extensions.sort();
        machine_code.extensions.dedup();

        // `setup` and `reset` are fingerprinted too: they may hand the kernel a function pointer.
        let hooks = kernel.hooks().into_iter().take(2).flatten();
        let hooks = hooks.map(|hook| self.body(build.hook_symbol(hook)));
        let repeat = recipe.repeat_symbol(symbol).and_then(|repeat| self.body(&repeat));
        let roots: Option<Vec<u64>> =
            [Some(entry)].into_iter().chain(repeat.map(Some)).chain(hooks).collect();
        machine_code.fingerprint = roots.and_then(|roots| self.fingerprint(roots));
        let is_stateless = self.is_stateless(entry);
        let places = places.iter().map(|place| (place.clone(), self.fragments[place].instructions));
        Some(Reach {
            machine_code,
            is_stateless,
            highest,
            repeater: repeat,
            places: places.collect(),
        })
    }

    /// Whether no path that returns refers to a variable, a thread-local or an unknown import.
    fn is_stateless(&mut self, entry: u64) -> bool {
        self.closure(&[entry], |_, _, _| true).iter().all(|place| match place {
            FragmentId::Import(name) => is_pure(name),
            _ => !self.fragments[place].is_variable && !self.fragments[place].is_opaque,
        })
    }

    /// The address of an exported function's body, behind any wrapper that its language adds.
    fn body(&self, symbol: &str) -> Option<u64> {
        let exported = self.image.address_of(symbol)?;
        let body = self.target.recipe.body_symbol(symbol);
        let address = body.and_then(|body| self.image.address_of(&body)).unwrap_or(exported);
        self.image.is_code(address).then_some(address)
    }

    fn fingerprint(&mut self, mut roots: Vec<u64>) -> Option<String> {
        let mut places = self.closure(&roots, |_, _, _| true);
        let has_variables = places.iter().any(|place| self.fragments[place].is_variable);
        // A constructor can set the kernel's variables, or call out to change the whole process, as
        // `mallopt` does.
        let constructors = self.constructors();
        let calls_out = (self.closure(&constructors, |_, _, _| true).iter())
            .any(|place| matches!(place, FragmentId::Import(_)) || self.fragments[place].is_opaque);
        if has_variables || calls_out {
            roots.extend(constructors);
            places = self.closure(&roots, |_, _, _| true);
        }
        let is_opaque = places.iter().any(|place| self.fragments[place].is_opaque);
        let has_imports = is_opaque || places.iter().any(|to| matches!(to, FragmentId::Import(_)));
        if (has_imports && !self.has_only_system_libraries)
            || ["dlopen", "dlmopen"].iter().any(|name| places.contains(&FragmentId::Import(name)))
        {
            return None;
        }

        let mut hasher = Xxh3Default::new();
        if has_imports || has_variables {
            hasher.update(format!("{:?}", self.target.build.env).as_bytes());
        }
        for place in &places {
            let fragment = &self.fragments[place];
            hasher.update(&fragment.hash.to_le_bytes());
            // Fragments are numbered in discovery order, which does not depend on addresses.
            for edge in &fragment.edges {
                hasher.update(&places.get_index_of(&edge.to)?.to_le_bytes());
            }
        }
        if is_opaque {
            // Some references are unknown, so hash the whole library.
            roots.iter().for_each(|root| hasher.update(&root.to_le_bytes()));
            let sections = self.image.sections.iter();
            for section in sections.filter(|section| !section.name.starts_with(".note")) {
                hasher.update(section.bytes);
            }
        }
        Some(format!("{:032x}", hasher.digest128()))
    }

    /// The functions that run at load time, except the one that the C runtime always adds.
    fn constructors(&self) -> Vec<u64> {
        let image = self.image;
        let lists = image.sections.iter().filter(|section| section.name == ".init_array");
        let pointers = lists.flat_map(|list| image.pointers.range(list.range.clone()));
        let own = |(_, pointer): (_, &Pointer)| match *pointer {
            Pointer::Local(start) if image.function_name(start) != "frame_dummy" => Some(start),
            _ => None,
        };
        pointers.filter_map(own).collect()
    }

    fn closure(
        &mut self,
        roots: &[u64],
        follows: impl Fn(&ElfImage, &FragmentId, bool) -> bool,
    ) -> IndexSet<FragmentId<'data>> {
        let functions = roots.iter().filter_map(|&root| self.image.function(root));
        let mut places: IndexSet<FragmentId> = functions.map(FragmentId::Code).collect();
        let mut done = 0;
        while let Some(place) = places.get_index(done) {
            for edge in &self.fragment(place).edges {
                if !places.contains(&edge.to) && follows(self.image, &edge.to, edge.is_certain) {
                    places.insert(edge.to.clone());
                }
            }
            done += 1;
        }
        places
    }

    fn fragment(&mut self, place: &FragmentId<'data>) -> Rc<Fragment<'data>> {
        let read = || Rc::new(Fragment::read(self.image, place));
        self.fragments.entry(place.clone()).or_insert_with(read).clone()
    }
}
