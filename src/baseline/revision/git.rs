//! Runs git on one repository, without writing to it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::toolchain::ProcessGroup;

/// Each of these could otherwise write to the repository, run its hooks, or leave files out.
const SETTINGS: [&str; 10] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "index.sparse=false",
    "submodule.recurse=false",
    "maintenance.auto=false",
    "gc.auto=0",
    "fetch.writeCommitGraph=false",
    "checkout.workers=0",
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Git {
    /// The top of the working tree.
    pub root: PathBuf,
    git_dir: PathBuf,
}

/// Whether this is one of the variables by which a git hook is pointed at its repository.
pub(crate) fn is_repository_variable(name: &str) -> bool {
    let names = ["DIR", "COMMON_DIR", "WORK_TREE", "INDEX_FILE", "OBJECT_DIRECTORY", "PREFIX"];
    name.strip_prefix("GIT_").is_some_and(|name| names.contains(&name))
}

impl Git {
    /// The innermost repository that holds `folder`.
    pub fn holding(folder: &Path) -> Result<Self> {
        let ask = |option| output(git_in(folder).args(["rev-parse", option])).map(PathBuf::from);
        Ok(Self { root: ask("--show-toplevel")?, git_dir: ask("--absolute-git-dir")? })
    }

    /// Runs a command that only reads, and gives what it printed.
    pub(super) fn ask(&self, arguments: &[&str]) -> Result<String> {
        output(self.command(&self.root).args(arguments))
    }

    pub(super) fn is_shallow(&self) -> bool {
        self.ask(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    /// The full hash of the commit that `name` stands for, if the repository has it.
    pub(super) fn commit(&self, name: &str) -> Option<String> {
        let verify = |name: &str| self.ask(&["rev-parse", "--verify", "--end-of-options", name]);
        // A suffix would become part of a search such as `:/fix`, so it is added in a second step.
        let commit = verify(&format!("{}^{{commit}}", verify(name).ok()?)).ok()?;
        is_hash(&commit).then_some(commit)
    }

    /// A command for the user to run, from any folder.
    pub(super) fn advice(&self, arguments: &str) -> String {
        let root = self.root.to_string_lossy();
        match std::env::current_dir().is_ok_and(|here| here == self.root) {
            true => format!("`git {arguments}`"),
            false => {
                format!("`git -C {} {arguments}`", shlex::try_quote(&root).unwrap_or_default())
            }
        }
    }

    pub(super) fn remote(&self) -> String {
        let all = self.ask(&["remote"]).unwrap_or_default();
        let other = all.lines().next().filter(|_| all.lines().all(|name| name != "origin"));
        other.unwrap_or("origin").to_owned()
    }

    /// Makes `target` a repository of its own at `commit`, which borrows this one's objects.
    ///
    /// `git worktree` would leave an entry in this repository, and `git archive` drops files.
    pub(super) fn check_out(&self, commit: &str, target: &Path) -> Result<()> {
        fs_err::create_dir_all(target)?;
        let format =
            format!("--object-format={}", self.ask(&["rev-parse", "--show-object-format"])?);
        let mut init = git_in(target);
        output(init.env("GIT_DEFAULT_REF_FORMAT", "files").args(["init", "--template=", &format]))?;
        let own = target.join(".git");
        let objects = self.path_of("objects")?;
        fs_err::write(own.join("objects/info/alternates"), format!("{}\n", objects.display()))?;
        fs_err::write(own.join("HEAD"), format!("{commit}\n"))?;
        // A build may take its version from `git describe`.
        let tags = self.ask(&["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"])?;
        fs_err::write(
            own.join("packed-refs"),
            String::from_iter(tags.lines().flat_map(|it| [it, "\n"])),
        )?;
        if self.is_shallow() {
            fs_err::copy(self.path_of("shallow")?, own.join("shallow"))?;
        }
        // This repository's filters apply, but whatever a partial clone fetches goes to the new one.
        let mut read = self.command(target);
        read.env("GIT_INDEX_FILE", own.join("index"))
            .env("GIT_OBJECT_DIRECTORY", own.join("objects"));
        output(read.args(["read-tree", "--reset", "-u", commit])).map(drop)
    }

    /// The name, path and commit of each submodule that `commit` records.
    pub(super) fn submodules(&self, commit: &str) -> Result<Vec<[String; 3]>> {
        let file = format!("{commit}:.gitmodules");
        let paths =
            self.ask(&["config", "-z", "--blob", &file, "--get-regexp", r"^submodule\..*\.path$"]);
        let mut found = Vec::new();
        for (key, path) in
            paths.unwrap_or_default().split('\0').filter_map(|it| it.split_once('\n'))
        {
            let name = &key["submodule.".len()..key.len() - ".path".len()];
            let entry = self.ask(&["--literal-pathspecs", "ls-tree", commit, "--", path])?;
            if let ["160000", _, recorded, ..] = Vec::from_iter(entry.split_whitespace())[..] {
                found.push([name, path, recorded].map(str::to_owned));
            }
        }
        Ok(found)
    }

    /// Every clone of a submodule that is at hand. One that has since been removed has no working tree.
    pub(super) fn clones_of(&self, name: &str, path: &str) -> Result<Vec<Self>> {
        let folder = self.root.join(path);
        let checked_out = Self::holding(&folder).ok().filter(|it| it.root == folder);
        let common = self.root.join(self.ask(&["rev-parse", "--git-common-dir"])?);
        let stored = [&self.git_dir, &common].map(|it| it.join("modules").join(name));
        let stored = stored.into_iter().filter(|it| it.is_dir());
        let stored = stored.map(|git_dir| Self { root: git_dir.clone(), git_dir });
        Ok(checked_out.into_iter().chain(stored).collect())
    }

    fn path_of(&self, name: &str) -> Result<PathBuf> {
        Ok(self.root.join(self.ask(&["rev-parse", "--git-path", name])?))
    }

    fn command(&self, work_tree: &Path) -> Command {
        let mut git = git_in(work_tree);
        git.args([OsStr::new("--git-dir"), self.git_dir.as_ref()]);
        git.args([OsStr::new("--work-tree"), work_tree.as_ref()]);
        git
    }
}

pub(super) fn is_hash(text: &str) -> bool {
    text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn git_in(folder: &Path) -> Command {
    let mut git = Command::new("git");
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(is_repository_variable) {
            git.env_remove(name);
        }
    }
    git.arg("-C").arg(folder).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    // Outside the terminal's process group, a prompt would stop it for ever.
    git.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0");
    git
}

fn output(git: &mut Command) -> Result<String> {
    git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let group = ProcessGroup::new()?;
    let output = group.spawn(git).context("cannot run git")?.wait_with_output()?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned();
    ensure!(output.status.success(), "git says: {}", text(&output.stderr));
    Ok(text(&output.stdout))
}
