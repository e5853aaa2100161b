//! Turns a build's samples into a code profile for each kernel, and one listing.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::addresses::AddressSamples;
use super::external;
use super::hot::{self, Hotspot, SampledFunction};
use super::image::ElfImage;
use super::listing::Lister;
use super::loops::AddressCounts;
use super::reach::{Analyser, Reach};
use super::source::{LineTable, SourceCache, SourceLine};
use crate::results::{CodeProfile, ExternalTime, HotCode};
use crate::suite::Row;
use crate::toolchain::{Library, NativeBuild};

/// Loop-free code with less than this share of the samples only leads to a routine such as memcpy.
const MIN_SHARE_OUTSIDE_A_LOOP: f64 = 0.25;

/// This share is enough if the hottest loop is packed, since scalar remainders can outlast it.
const MIN_SHARE_IN_THE_LEAD: f64 = 1.0 / 3.0;

#[derive(Default)]
pub(crate) struct Explained {
    /// Each row's index and code profile.
    pub codes: Vec<(usize, CodeProfile)>,
    pub listing: String,
    /// The kernels whose code changed when it was recompiled.
    pub changed: Vec<String>,
    pub has_lines: bool,
    texts: SourceCache,
}

/// A library, with its debug information if it has any.
struct OpenLibrary<'a> {
    image: &'a ElfImage<'a>,
    analyser: Analyser<'a, 'a>,
    lines: Option<LineTable<'a>>,
}

impl<'a> OpenLibrary<'a> {
    fn new(image: &'a ElfImage<'a>, target: &'a NativeBuild, sources: &[PathBuf]) -> Result<Self> {
        Ok(Self {
            image,
            analyser: Analyser::new(image, target)?,
            lines: LineTable::of(image, sources),
        })
    }
}

impl Explained {
    /// Adds the rows of one library. `rebuilt` is that library rebuilt with line numbers.
    pub(crate) fn add_library(
        &mut self,
        (target, library): (&NativeBuild, &Library),
        rebuilt: Option<&Path>,
        sources: &[PathBuf],
        profiles: &[(usize, &Row, &AddressSamples)],
    ) -> Result<()> {
        let (bytes, rebuilt_bytes) =
            (fs_err::read(&library.images[0])?, rebuilt.map(fs_err::read).transpose()?);
        let image = ElfImage::parse(&bytes)?;
        let rebuilt_image = rebuilt_bytes.as_deref().map(ElfImage::parse).transpose()?;
        let mut timed = OpenLibrary::new(&image, target, sources)?;
        let mut rebuilt = rebuilt_image
            .as_ref()
            .map(|image| OpenLibrary::new(image, target, sources))
            .transpose()?;

        // Some libraries, such as the vDSO, have no file to read.
        let sampled = profiles.iter().flat_map(|(_, _, profile)| &profile.samples);
        let paths: BTreeSet<&Path> = sampled.filter_map(|(at, _)| at.library.as_deref()).collect();
        let files: Vec<(&Path, Vec<u8>)> =
            paths.into_iter().filter_map(|path| Some((path, std::fs::read(path).ok()?))).collect();
        let others: HashMap<&Path, ElfImage> = (files.iter())
            .filter_map(|(path, bytes)| Some((*path, ElfImage::parse(bytes).ok()?)))
            .collect();

        for &(index, row, profile) in profiles {
            let reach = timed.analyser.kernel(&row.kernel);
            let rebuilt_reach =
                rebuilt.as_mut().and_then(|rebuilt| rebuilt.analyser.kernel(&row.kernel));
            let moves =
                reach.as_ref().zip(rebuilt_reach).map(|(reach, rebuilt)| reach.moves_to(&rebuilt));
            if moves == Some(None) {
                self.changed.push(row.name.clone());
            }
            let moves = moves.flatten().unwrap_or_default();
            let source = |address: u64| {
                timed.lines.as_ref().and_then(|lines| lines.at(address)).or_else(|| {
                    let start = image.function(address)?.start;
                    rebuilt.as_ref()?.lines.as_ref()?.at(moves.get(&start)? + (address - start))
                })
            };
            writeln!(self.listing, "\n\n======== {} ========", row.name)?;
            let code = self.add_kernel(timed.image, reach.as_ref(), &others, profile, &source)?;
            self.codes.push((index, code));
        }
        Ok(())
    }

    fn add_kernel(
        &mut self,
        image: &ElfImage,
        reach: Option<&Reach>,
        others: &HashMap<&Path, ElfImage>,
        profile: &AddressSamples,
        source: &dyn Fn(u64) -> Option<SourceLine>,
    ) -> Result<CodeProfile> {
        let total: u64 = profile.samples.iter().map(|(_, count)| count).sum();
        let share = |count: u64| count as f64 / total.max(1) as f64;
        let LibrarySamples { own, foreign, elsewhere } =
            LibrarySamples::of(profile, reach, others, &share);
        let reached = reach.iter().flat_map(|reach| reach.functions());
        let mut functions = SampledFunction::all_in(image, None, &own, reached);
        for (path, samples) in &foreign {
            let found = others.get(path).map(|other| {
                SampledFunction::all_in(other, Some(file_name(path)), samples, std::iter::empty())
            });
            functions.extend(found.into_iter().flatten());
        }

        let hotspots = hot::hotspots(&functions, reach.and_then(|reach| reach.repeater));
        let packed = hotspots.iter().filter(|spot| spot.vector_bits.is_some());
        let vector_share = share(packed.map(|spot| spot.samples).sum());
        let leads = |spot: &Hotspot| {
            let rival = elsewhere.first().filter(|_| spot.within.library.is_none());
            spot.vector_bits.is_some() && rival.is_none_or(|rival| rival.share < vector_share)
        };
        let vectorised = vector_share >= 0.5
            || (vector_share >= MIN_SHARE_IN_THE_LEAD && hotspots.first().is_some_and(leads));
        let hottest =
            hotspots.iter().find(|spot| spot.vector_bits.is_some() == vectorised).filter(|spot| {
                spot.region.is_loop
                    || elsewhere.is_empty()
                    || share(spot.samples) >= MIN_SHARE_OUTSIDE_A_LOOP
            });
        let no_source = |_| None;
        let source_in =
            |library: &Option<String>| if library.is_none() { source } else { &no_source };
        let hot_code = |spot: &Hotspot| {
            let SampledFunction { image, function, samples, library, .. } = spot.within;
            let lister = Lister::new(image, function, (samples, total), source_in(library));
            HotCode {
                function: spot.within.name(),
                library: library.clone(),
                is_loop: spot.region.is_loop,
                share: share(spot.samples),
                tally: spot.tally(),
                callees: spot.callees(),
                lines: spot.instructions().map(|instruction| lister.line(instruction)).collect(),
            }
        };
        let sampled_bytes = functions.iter().map(|found| found.function.bytes()).sum();
        let code = CodeProfile {
            vectorised,
            vector_bits: hottest.and_then(|spot| spot.vector_bits).unwrap_or(0),
            vector_share,
            bytes: reach.map_or(sampled_bytes, |reach| reach.machine_code.bytes),
            samples: total,
            hot: hottest.map(hot_code),
            elsewhere,
        };

        self.write_summary(&code)?;
        let marks = |library: &Option<String>| -> BTreeSet<u64> {
            let spot = hottest.filter(|spot| spot.within.library == *library);
            spot.iter().flat_map(|spot| spot.instructions()).map(|found| found.address()).collect()
        };
        for SampledFunction { image, function, samples, library, .. } in &functions {
            match library {
                Some(name) => write!(self.listing, "\n; in {name}")?,
                None => self.has_lines |= source(function.range.start).is_some(),
            }
            let lister = Lister::new(image, function, (samples, total), source_in(library));
            lister.write(&marks(library), &mut self.texts, &mut self.listing)?;
        }
        Ok(code)
    }

    fn write_summary(&mut self, code: &CodeProfile) -> std::fmt::Result {
        writeln!(self.listing, "; {}; {} samples", code.verdict(), code.samples)?;
        for place in &code.elsewhere {
            writeln!(self.listing, "; {:.1}% in {place}", 100.0 * place.share)?;
        }
        Ok(())
    }
}

/// A profile's samples, split by library.
struct LibrarySamples<'a> {
    own: AddressCounts,
    /// The samples in other libraries, without those in the C library's routines.
    foreign: Vec<(&'a Path, AddressCounts)>,
    elsewhere: Vec<ExternalTime>,
}

impl<'a> LibrarySamples<'a> {
    fn of(
        profile: &'a AddressSamples,
        reach: Option<&Reach>,
        others: &HashMap<&Path, ElfImage>,
        share: &dyn Fn(u64) -> f64,
    ) -> Self {
        let mut by_library = BTreeMap::<Option<&Path>, AddressCounts>::new();
        for (at, count) in &profile.samples {
            by_library.entry(at.library.as_deref()).or_default().insert(at.address, *count);
        }
        let own = by_library.remove(&None).unwrap_or_default();
        // memcpy and memmove are often one function, so prefer the name that this kernel imports.
        let mut imports = profile.imports.clone();
        imports.sort_by_key(|(name, _)| !reach.is_some_and(|reach| reach.imports(name)));

        let mut places = Self { own, foreign: Vec::new(), elsewhere: Vec::new() };
        for (path, samples) in by_library.into_iter().filter_map(|(path, all)| Some((path?, all))) {
            let external = external::attribute(path, others.get(path), &samples, &imports);
            places.foreign.push((path, external.own_work));
            places.elsewhere.extend(external.by_function.into_iter().map(|(function, count)| {
                ExternalTime { library: file_name(path), function, share: share(count) }
            }));
        }
        places.elsewhere.sort_by(|one, other| other.share.total_cmp(&one.share));
        places
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
