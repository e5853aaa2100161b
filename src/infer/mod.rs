//! Completes a suite from its sources: the kernels that a pattern names, the signatures and data that
//! it leaves to be inferred, and wrappers for functions that C cannot call.

mod describe;
mod entries;
pub mod files;
mod hints;
mod shape;
mod signature;
mod sizes;
mod text;
mod values;
mod wrap;
pub(crate) mod written;

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};

pub use hints::{Given, Hints};

use self::describe::Offered;
use self::entries::{AXIS, Entries};
use self::hints::TrackedHints;
use crate::parallel;
use crate::selection::{Compilers, RowSelection};
use crate::suite::{Build, Kernel, Suite, unknown};
use crate::workspace::Workspace;

pub(crate) struct Inference<'a> {
    hints: TrackedHints<'a>,
    compilers: &'a Compilers,
    rows: &'a RowSelection,
    workspace: &'a Workspace,
    timeout: Duration,
}

/// By build, the functions that it offers a kernel, unless its toolchain cannot tell.
type Offers = Vec<Option<Vec<Offered>>>;

impl<'a> Inference<'a> {
    pub fn new(
        hints: &'a Hints,
        (compilers, rows): (&'a Compilers, &'a RowSelection),
        workspace: &'a Workspace,
        timeout: Duration,
    ) -> Self {
        Self { hints: TrackedHints::new(hints), compilers, rows, workspace, timeout }
    }

    /// Fails if `--len` or `--arg` applied to none of the suites.
    pub fn require_hints_used(&self) -> Result<()> {
        self.hints.require_used()
    }

    /// Gives the checked suite, and the entries that were added to it.
    pub fn complete(&self, mut suite: Suite) -> Result<(Suite, Entries)> {
        let mut entries = Entries::default();
        let is_open = |kernel: &Kernel| kernel.infer || kernel.pattern.is_some();
        let declared = suite.manifest.kernel.clone();
        if !declared.iter().any(is_open) && !suite.manifest.build.iter().any(|build| build.wrap) {
            return Ok((suite.checked()?, entries));
        }
        suite.check_builds()?;
        let mut offers = IndexMap::<_, Offers>::new();
        let mut kernels = IndexMap::<String, Kernel>::new();
        for entry in &declared {
            let key = (&entry.sources, &entry.flags);
            if !offers.contains_key(&key) {
                offers.insert(key, self.describe(&suite, entry, declared.iter().any(is_open))?);
            }
            let offers = &offers[&key];
            let Some(pattern) = &entry.pattern else {
                let kernel = self.kernel(&mut suite, entry.clone(), offers, &mut entries);
                kernels.insert(
                    entry.name.clone(),
                    kernel.map_err(|error| {
                        entry.origin.error(format!("cannot run `{}`: {error:#}", entry.name))
                    })?,
                );
                continue;
            };
            let mut names = matching(&suite, entry, &pattern.split().unwrap_or_default(), offers)?;
            names.retain(|name| {
                !kernels.contains_key(name) && declared.iter().all(|it| it.name != *name)
            });
            for name in names {
                match self.kernel(&mut suite, entry.named(&name), offers, &mut entries) {
                    Ok(kernel) => drop(kernels.insert(name, kernel)),
                    Err(_) if !self.rows.may_take(&name) => {}
                    Err(error) => drop(suite.not_run.insert(name, format!("{error:#}"))),
                }
            }
        }
        if !suite.not_run.is_empty() && !kernels.keys().any(|name| self.rows.may_take(name)) {
            let reasons =
                suite.not_run.iter().map(|(name, reason)| format!("\n  {name}: {reason}"));
            bail!("no function can be run as it is:{}", String::from_iter(reasons));
        }
        suite.manifest.kernel = kernels.into_values().collect();
        Ok((suite.checked()?, entries))
    }

    /// Describes each build with the first of the compilers and flags that will build it.
    fn describe(&self, suite: &Suite, kernel: &Kernel, is_inferring: bool) -> Result<Offers> {
        let builds: Vec<Build> =
            suite.manifest.build.iter().map(|build| self.as_built(build)).collect::<Result<_>>()?;
        // Builds of the same sources are taken to have the same functions.
        let first_alike = |build: &Build| {
            builds
                .iter()
                .position(|it| (&it.toolchain, &it.sources) == (&build.toolchain, &build.sources))
        };
        let wanted = builds.iter().filter(|build| build.wrap || (is_inferring && !build.optional));
        let jobs = IndexSet::<_>::from_iter(wanted.filter_map(first_alike));
        let jobs = jobs
            .into_iter()
            .map(|at| Ok((at, self.workspace.new_folder()?)))
            .collect::<Result<_>>()?;
        let (own, timeout) = (kernel.has_own_library().then_some(kernel), self.timeout);
        let found = parallel::map(jobs, |(at, work): (usize, std::path::PathBuf)| {
            Ok((at, describe::functions(suite, (&builds[at], own), &work, timeout)?))
        })?;
        let found = IndexMap::<_, _>::from_iter(found);
        Ok(builds.iter().map(|build| found.get(&first_alike(build)?)?.clone()).collect())
    }

    fn as_built(&self, build: &Build) -> Result<Build> {
        let first = self.compilers.variations(build, "")?.and_then(|all| all.into_iter().next());
        Ok(Build { name: build.name.clone(), ..first.unwrap_or_else(|| build.clone()) })
    }

    /// Completes one kernel, and has each build export it. The suite changes only if that succeeds.
    fn kernel(
        &self,
        suite: &mut Suite,
        mut kernel: Kernel,
        offers: &Offers,
        entries: &mut Entries,
    ) -> Result<Kernel> {
        let versions = versions(suite, &kernel, offers)?;
        let mut manifest = suite.manifest.clone();
        let (mut added, mut summary) = (entries.clone(), None);
        if kernel.infer {
            let all = Vec::from_iter(versions.iter().map(|&(_, version)| version));
            ensure!(!all.is_empty(), "no build's toolchain can describe it, so give its `args`");
            ensure!(kernel.args.is_empty(), "give `args` or `infer`, not both");
            manifest.data.retain(|name, _| !entries.data.contains_key(name));
            summary = Some(signature::add(&mut added, &kernel.name, &all, &manifest, &self.hints)?);
            let inferred: Kernel = added.kernels[&kernel.name].clone().try_into()?;
            kernel.adopt(inferred);
            for (name, data) in &added.data {
                let data = crate::suite::manifest::Data {
                    origin: kernel.origin.clone(),
                    ..data.clone().try_into()?
                };
                manifest.data.insert(name.clone(), data);
            }
            if !added.lens.is_empty() {
                manifest
                    .axes
                    .insert(AXIS.to_owned(), toml::Value::from(added.lens.clone()).try_into()?);
            }
        }
        for &(position, version) in &versions {
            let build = &suite.manifest.build[position];
            let symbol = match wrap::is_callable(version) {
                true => version.function.symbol.clone(),
                false => {
                    let is_a_file =
                        suite.recipe(build).is_some_and(|recipe| !recipe.run_beside_source);
                    ensure!(
                        is_a_file,
                        "in {}, it must be `#[no_mangle] pub extern \"C\"`, with pointers in place of slices",
                        build.name
                    );
                    let symbol = format!(
                        "yardstick_{}",
                        kernel.name.replace(|it: char| !it.is_ascii_alphanumeric(), "_")
                    );
                    let wrapper = wrap::wrapper(
                        version,
                        &symbol,
                        &kernel,
                        &manifest,
                        &self.as_built(build)?.flags,
                    );
                    let wrapper = wrapper.with_context(|| format!("in {}", build.name))?;
                    let text = manifest.build[position]
                        .rewritten
                        .entry(version.source.clone())
                        .or_default();
                    if text.is_empty() {
                        *text = wrap::preamble(version)?;
                    }
                    *text += &wrapper;
                    symbol
                }
            };
            let exports = &mut manifest.build[position].exports;
            exports
                .extend((symbol != build.symbol(&kernel)).then(|| (kernel.name.clone(), symbol)));
            // C++ mangles the names of hooks too.
            for hook in kernel.hooks().into_iter().flatten() {
                let found = offers[position]
                    .iter()
                    .flatten()
                    .find(|it| it.is_named(build.hook_symbol(hook)));
                exports.extend(found.map(|it| (hook.to_owned(), it.function.symbol.clone())));
            }
        }
        suite.inferred.extend(summary.map(|summary| (kernel.name.clone(), summary)));
        (suite.manifest, *entries) = (manifest, added);
        Ok(kernel)
    }
}

/// The kernel's function in each build that can be described, with that build's position.
fn versions<'o>(
    suite: &Suite,
    kernel: &Kernel,
    offers: &'o Offers,
) -> Result<Vec<(usize, &'o Offered)>> {
    let (mut versions, mut lacking) = (Vec::new(), None);
    for (position, (build, offered)) in suite.manifest.build.iter().zip(offers).enumerate() {
        let Some(offered) = offered.as_ref().filter(|_| !build.skip.contains_key(&kernel.name))
        else {
            continue;
        };
        let name = build.symbol(kernel);
        let mut found = Vec::from_iter(offered.iter().filter(|it| it.is_named(name)));
        if found.iter().any(|it| it.is_public) {
            found.retain(|it| it.is_public);
        }
        match found[..] {
            [version] => versions.push((position, version)),
            [] if build.partial || !build.libraries.is_empty() || !kernel.infer => {}
            [] => {
                lacking = Some((
                    build,
                    unknown(
                        "function",
                        name,
                        offered.iter().filter(|it| it.is_public).map(|it| &it.function.name),
                    ),
                ))
            }
            _ => bail!(
                "{} has {} functions of that name; give each a name of its own",
                build.name,
                found.len()
            ),
        }
    }
    let Some((build, unknown)) = lacking else { return Ok(versions) };
    match versions.first().filter(|_| build.symbols.is_empty()) {
        Some((other, _)) => bail!(
            "it is in {} and not in {}; to compare it with a function of another name, write FILE:{} FILE:OTHER",
            suite.manifest.build[*other].name,
            build.name,
            kernel.name
        ),
        None => bail!("{unknown}"),
    }
}

/// The public functions that fit one of `patterns`, other than the entry's hooks and any generator.
fn matching(
    suite: &Suite,
    entry: &Kernel,
    patterns: &[String],
    offers: &Offers,
) -> Result<IndexSet<String>> {
    let origin = entry.origin.at("match");
    let patterns: Vec<glob::Pattern> = patterns
        .iter()
        .map(|it| glob::Pattern::new(it))
        .collect::<Result<_, _>>()
        .map_err(|error| origin.error(error))?;
    let public = offers
        .iter()
        .flatten()
        .flatten()
        .filter(|it| it.is_public)
        .map(|it| it.function.name.clone());
    let public = IndexSet::<_>::from_iter(public);
    let mut helpers = IndexSet::<String>::from_iter(
        suite.manifest.data.values().filter_map(|it| it.generate.clone()),
    );
    for kernel in
        public.iter().map(|name| entry.named(name)).chain(suite.manifest.kernel.iter().cloned())
    {
        helpers.extend(kernel.hooks().into_iter().flatten().map(str::to_owned));
    }
    let fits = |name: &&String| {
        !helpers.contains(*name) && patterns.iter().any(|pattern| pattern.matches(name))
    };
    let names = IndexSet::from_iter(public.iter().filter(fits).cloned());
    let others = match public.first() {
        Some(name) => format!("there are {}, such as `{name}`", public.len()),
        None => "it must not be static, private, generic or a method".to_owned(),
    };
    origin.require(!names.is_empty(), format_args!("no function was found to run; {others}"))?;
    Ok(names)
}
