//! `--against REVISION`: runs the same request on an export of that revision, and saves its builds.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use indexmap::IndexSet;

use super::driver::Run;
use super::prepare::Preparation;
use super::request::Request;
use crate::baseline::revision::{Export, Git};
use crate::baseline::{Comparing, SavedBuilds};
use crate::paths::text;
use crate::results::comparison::Revision;
use crate::results::redact::{PrivatePaths, rewrite_strings};
use crate::results::{Results, Settings};
use crate::selection::{RowSelection, SelectedSuite};
use crate::suite::{BUILT_IN, Source, Suite};
use crate::toolchain::Compiler;
use crate::workspace::Workspace;

/// Today's side of the comparison, once it has been prepared.
pub(super) struct Today<'a> {
    pub request: &'a Request,
    pub workspace: &'a Workspace,
    pub preparations: &'a [Preparation],
}

/// Builds and checks the revision `name`. Its files stay until the run ends.
pub(super) fn build(name: &str, today: &Today) -> Result<SavedBuilds> {
    let suites = Run::new(today.request, today.workspace).select()?;
    let (commit, git) = repository(&suites, today.workspace)
        .and_then(|git| Ok((git.resolve(name)?, git)))
        .with_context(|| {
            format!("--against: {name} holds no kept builds, and is no git revision")
        })?;
    let title = format!("revision {name} ({commit:.10})");
    eprintln!("building {title}");
    let mut export = Export::new(&git, &commit, today.workspace.out())
        .with_context(|| format!("--against: cannot check out {title}"))?;
    let (mut saved, new_manifests) = build_in(&mut export, &suites, today).map_err(|error| {
        let cause = format!("{error:#}").replace(&text(&export.place(&export.root)), &commit[..10]);
        anyhow!(
            "--against: {title} does not build, so nothing was compared: {cause}{}",
            lacks(&export)
        )
    })?;
    require_own_files(&saved.description.results, &suites, &export)
        .with_context(|| format!("--against: {title}"))?;
    use_todays_paths(&mut saved.description.results, &export)?;
    (saved.name, saved.revision) = (name.to_owned(), Some(Revision { commit, new_manifests }));
    saved.checkout = Some(export.place(&export.root));
    today.workspace.hold(|| Ok(export))?;
    Ok(saved)
}

/// The request, with each file that it names taken from the export. The revision is built in the
/// export's copy of the current folder, so that a compiler's relative path needs no change.
fn moved_into(export: &Export, request: &Request) -> Result<Request> {
    let place = |path: &Path| anyhow::Ok(export.place(&fs_err::canonicalize(path)?));
    let mut moved = request.clone();
    for suite in
        moved.suites.iter_mut().filter(|it| *it != "all" && !BUILT_IN.contains(&it.as_str()))
    {
        *suite = text(&place(suite.as_ref())?);
    }
    for file in &mut moved.files {
        file.path = place(&file.path)?;
    }
    Ok(moved)
}

/// The repository that holds a suite's manifest, sources or compiler. If there are several, the
/// one that holds the current folder comes first.
fn repository(suites: &[SelectedSuite], workspace: &Workspace) -> Result<Git> {
    let of_each = Vec::from_iter(suites.iter().map(|selected| folders(selected, workspace)));
    let all = || of_each.iter().flatten();
    let here = Git::holding(".".as_ref()).ok().filter(|here| {
        let mut below = all().filter(|folder| folder.starts_with(&here.root));
        below.any(|folder| Git::holding(folder).is_ok_and(|git| git == *here))
    });
    let git = match here.or_else(|| all().find_map(|folder| Git::holding(folder).ok())) {
        Some(git) => git,
        None => Git::holding(all().next().context(
            "a built-in suite is part of this binary; run bench.sh in a checkout, or give --suite FILE",
        )?)?,
    };
    for (selected, folders) in suites.iter().zip(&of_each) {
        ensure!(
            folders.iter().any(|folder| folder.starts_with(&git.root)),
            "no file of the suite `{}` is in {}",
            selected.suite.name,
            git.root.display()
        );
    }
    Ok(git)
}

/// The folders that a suite is built from, its own first.
fn folders(
    SelectedSuite { suite, lineup, .. }: &SelectedSuite,
    workspace: &Workspace,
) -> IndexSet<PathBuf> {
    let mut paths = vec![suite.folder().to_owned()];
    for kernel in &suite.manifest.kernel {
        paths.extend(kernel.sources.iter().chain(&kernel.source).cloned());
    }
    let builds = || lineup.columns.iter().map(|column| &column.build);
    for build in builds() {
        paths.extend(build.sources.iter().chain(&build.include).chain(&build.library).cloned());
    }
    let compilers = builds().filter_map(|build| Compiler::find(build, suite.recipe(build)?).ok());
    paths.extend(
        compilers.flat_map(|it| it.command).map(PathBuf::from).filter(|it| it.is_absolute()),
    );
    let real = paths.iter().flat_map(|path| path.canonicalize());
    real.filter(|path| !path.starts_with(workspace.embedded_root()))
        .map(|path| if path.is_dir() { path } else { path.with_file_name("") })
        .collect()
}

/// Also gives the manifests that were taken from today's tree because the revision lacks them.
fn build_in(
    export: &mut Export,
    suites: &[SelectedSuite],
    today: &Today,
) -> Result<(SavedBuilds, Vec<String>)> {
    let data = fs_err::canonicalize(today.workspace.data_folder()?)?;
    let is_in_revision = data.starts_with(&export.root) && export.place(&data).is_dir();
    let mut borrowed = Vec::new();
    for file in suites.iter().flat_map(|selected| &selected.suite.files) {
        // A link would not do, since a manifest's paths start from its real folder.
        let copy = |from: &Path, to: &Path| fs_err::copy(from, to).map(drop);
        if (is_in_revision || !file.starts_with(&data)) && export.borrow(file, copy)? {
            borrowed.push(file);
        }
    }
    let is_embedded = data.starts_with(today.workspace.embedded_root());
    let data = if is_in_revision { export.place(&data) } else { data };
    let workspace = Workspace::open(Some(today.workspace.out()), (!is_embedded).then_some(&data))?;

    let mut request = moved_into(export, today.request)?;
    let _here = CurrentFolder::change_to(&export.folder(&std::env::current_dir()?)?)?;
    let unprepared = prepare(export, &request, workspace.data_folder()?, today.preparations)?;
    // Only now, or a build folder beside the repository would be today's, and be overwritten.
    export.link_surroundings()?;
    for file in suites.iter().flat_map(|selected| data_files(&selected.suite)) {
        export.borrow(file, |from, to| fs_err::os::unix::fs::symlink(from, to))?;
    }

    let folder = export.new_folder()?;
    let mut save = || {
        let old = request.load_suites(&workspace)?;
        borrowed.retain(|file| old.iter().any(|suite| suite.files.contains(&export.place(file))));
        only_save(&mut request, &old, suites, &folder);
        let run = Run::new(&request, &workspace);
        run.save_builds(&run.all()?)
    };
    save().map_err(|error| match unprepared {
        Some(failure) => anyhow!("{error:#}\nBefore that, {failure:#}"),
        None => error,
    })?;
    let inside = borrowed.iter().filter_map(|file| file.strip_prefix(&export.root).ok());
    Ok((SavedBuilds::open(&folder)?, inside.map(text).collect()))
}

/// Runs the revision's own `prepare` commands, or today's if it has none. It may have had no need
/// of today's, so their failure is given back, and counts only if the build fails too.
fn prepare(
    export: &Export,
    request: &Request,
    data: &Path,
    todays: &[Preparation],
) -> Result<Option<anyhow::Error>> {
    let mut own = Preparation::all(request, data)?;
    // A checkout's built-in suites may be outside the export, and those have been prepared.
    own.retain(|it| it.manifest.starts_with(export.place("/".as_ref())));
    if own.is_empty() {
        return Ok(todays
            .iter()
            .try_for_each(|it| it.moved_to(export.place(&it.manifest)).run())
            .err());
    }
    own.iter().try_for_each(Preparation::run).map(|()| None)
}

/// Both sides are timed on today's data, so the revision needs these only to be checked.
fn data_files(suite: &Suite) -> impl Iterator<Item = &PathBuf> {
    let arrays = suite.arrays.iter().filter_map(|array| match &array.source {
        Source::File(file) => Some(file),
        _ => None,
    });
    arrays.chain(suite.rows.iter().flat_map(|row| &row.kernel.workload))
}

/// Makes `request` check and save its builds, and drops the names that only today's suites know.
fn only_save(request: &mut Request, old: &[Suite], today: &[SelectedSuite], folder: &Path) {
    let rows = old.iter().flat_map(|suite| &suite.rows).filter(|row| request.rows.takes(row));
    let kernels = rows.map(|row| row.name.clone()).collect();
    request.rows = RowSelection { kernels, ..RowSelection::default() };

    let has = |suite: &Suite, name: &str| suite.manifest.build.iter().any(|it| it.name == name);
    let is_known = |name: &String| {
        old.iter().any(|suite| has(suite, name)) || !today.iter().any(|it| has(&it.suite, name))
    };
    let columns = &mut request.columns;
    columns.with.retain(is_known);
    columns.only.retain(is_known);
    columns.subject.take_if(|name| !is_known(name));
    columns.reference.take_if(|name| !is_known(name));

    // A new row moves others between shards, so every shard needs all of the old ones.
    let (shard, inspecting) = Default::default();
    request.settings = Settings { check_only: true, shard, inspecting, ..request.settings.clone() };
    request.comparing = Comparing { save_builds: Some(folder.to_owned()), ..Comparing::default() };
    request.update_ledger = false;
    request.result_files.clear();
}

/// Says what an export does not hold, since that may be why it did not build.
fn lacks(export: &Export) -> String {
    let mut notes = "\nA revision holds only what was committed, and what a manifest's `prepare` command makes of it.".to_owned();
    for folder in &export.empty_submodules {
        let path = folder.strip_prefix(&export.root).unwrap_or(folder).display();
        notes += &format!(
            "\nIts submodule {path} was never cloned here; run `git submodule update --init --recursive` on a branch that has it."
        );
    }
    notes
}

/// An absolute path or `PATH` can lead back to today's tree. Today's code would then be compared
/// with itself, and pass. A file that the revision lacks, such as a downloaded tool, is shared.
fn require_own_files(results: &Results, suites: &[SelectedSuite], export: &Export) -> Result<()> {
    const MARK: char = '\0';
    let root = PrivatePaths { homes: vec![as_in_results(&export.root)], users: Vec::new() };
    for build in results.suites.iter().flat_map(|suite| suite.shown_builds()) {
        let made = &build.compilation;
        let interpreter = build.python.iter().map(|python| &python.interpreter);
        let files = made.sources.iter().chain(&made.compiler).chain(interpreter).map(|it| &it.path);
        // The results do not say which checkout a Python compiler was installed from.
        let declared = suites.iter().flat_map(|selected| &selected.suite.manifest.build);
        let package = declared.filter(|it| it.name == build.name).flat_map(|it| &it.package);
        for word in
            files.chain(package).chain(made.commands.iter().flatten()).chain(made.env.values())
        {
            for rest in root
                .replace(&as_in_results(word.as_ref()), &MARK.to_string(), "")
                .split(MARK)
                .skip(1)
            {
                let path = text(&export.root) + rest.split([',', ':']).next().unwrap_or_default();
                let Ok(path) = Path::new(&path).canonicalize() else { continue };
                if path.starts_with(&export.root) && export.place(&path).exists() {
                    bail!(
                        "`{}` was built with today's {}, and not the revision's own; name it by a relative path",
                        build.name,
                        path.display()
                    );
                }
            }
        }
    }
    Ok(())
}

/// The export's path would otherwise pass for a changed flag, and differ between shards.
fn use_todays_paths(results: &mut Results, export: &Export) -> Result<()> {
    let both = |folder| (as_in_results(&export.place(folder)), as_in_results(folder));
    let places = Vec::from_iter(export.root.ancestors().map(both));
    let mut value = serde_json::to_value(&*results)?;
    rewrite_strings(&mut value, &|text| {
        places.iter().fold(text.to_owned(), |text, (place, today)| text.replace(place, today))
    });
    *results = serde_json::from_value(value)?;
    Ok(())
}

fn as_in_results(path: &Path) -> String {
    PrivatePaths::of_this_user().replace(&text(path), "~", "USER")
}

/// Goes back to the earlier current folder when it is dropped.
struct CurrentFolder(std::fs::File);

impl CurrentFolder {
    fn change_to(folder: &Path) -> Result<Self> {
        let earlier = fs_err::File::open(".")?.into_file();
        std::env::set_current_dir(folder)?;
        Ok(Self(earlier))
    }
}

impl Drop for CurrentFolder {
    fn drop(&mut self) {
        // Going on from the export would build the revision as today's code.
        rustix::process::fchdir(&self.0).expect("the folder is held open");
    }
}
