//! Attributes a kernel's samples in other libraries to functions.

use std::collections::BTreeMap;
use std::path::Path;

use super::addresses::Location;
use super::image::ElfImage;
use super::loops::AddressCounts;

/// These routines are named in a profile but not disassembled: the C library picks their code for
/// the CPU, and no compiler under test generated it.
pub(crate) const ROUTINES: [&str; 10] = [
    "memcpy", "memmove", "memset", "memcmp", "memchr", "strlen", "strcmp", "strncmp", "strchr",
    "strcpy",
];

/// The samples in one external library, by function.
pub(crate) struct ExternalSamples {
    pub by_function: BTreeMap<Option<String>, u64>,
    /// The samples that are in none of the [`ROUTINES`].
    pub own_work: AddressCounts,
}

/// `imports` gives the address at which the worker found each function, because the C library's
/// per-CPU variants have no symbols. If a function has two names, the first is used.
pub(crate) fn attribute(
    library: &Path,
    image: Option<&ElfImage>,
    samples: &AddressCounts,
    imports: &[(String, Location)],
) -> ExternalSamples {
    let mut names = BTreeMap::<u64, &str>::new();
    let imports = imports.iter().filter(|(_, at)| at.library.as_deref() == Some(library));
    for ((name, at), image) in imports.filter_map(|import| Some((import, image?))) {
        let Some(range) = image.function(at.address) else { continue };
        names.entry(range.start).or_insert(name);
        if ROUTINES.contains(&name.as_str()) {
            // One variant may jump into the body of another.
            let function = image.decode(range);
            let jumps = function.instructions.iter().filter(|jump| !jump.is_call());
            for shared in jumps.filter_map(|jump| image.function(jump.target()?)) {
                names.entry(shared.start).or_insert(name);
            }
        }
    }

    let mut external =
        ExternalSamples { by_function: BTreeMap::new(), own_work: AddressCounts::new() };
    for (&address, &count) in samples {
        let name = image.and_then(|image| {
            let start = image.function(address)?.start;
            names.get(&start).map(|name| super::image::demangled(name)).or(image.name(start))
        });
        if name.as_deref().is_none_or(|name| !ROUTINES.contains(&name)) {
            external.own_work.insert(address, count);
        }
        *external.by_function.entry(name).or_default() += count;
    }
    external
}
