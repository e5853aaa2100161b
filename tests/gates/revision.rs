//! `--against REVISION` and `prepare`, on real repositories. A change gives another answer, so that
//! no verdict depends on the clock.

use crate::common::{Outcome, ROOT, Sandbox, YARDSTICK, lacks};
use crate::kept::{comparison, verdicts};

const MANIFEST: &str = r#"
name = "mine"
kernel = [{ name = "k", returns = "i32" }]
build = [{ name = "c", toolchain = "cc", sources = ["../src/k.c"], flags = ["-I{dir}"] }]
"#;
const SOURCE: &str = "#include \"k.h\"\nint k(void) { return K; }\n";
const CHECK: &str = "yardstick --check --suite bench";
const CHANGE: &str = "echo '#define K 2' >src/k.h";
/// Makes a compiler that supplies `K`, as `make` would from the file `answer`.
const MAKE: &str = r#"mkdir -p "$1"
printf '#!/bin/sh\nexec cc -DK=%s "$@"\n' "$(cat answer)" >"$1/cc"; chmod +x "$1/cc""#;

/// A sandbox whose folder `repo` has one commit, on `main`.
struct Repo(Sandbox);

impl Repo {
    fn new() -> Option<Self> {
        let repo = Self((!lacks("git")).then(Sandbox::new)?);
        repo.0.write("repo/bench/yardstick.toml", MANIFEST).write("repo/src/k.c", SOURCE);
        repo.0.write("repo/src/k.h", "#define K 1\n");
        repo.sh("git init -qb main; commit").exits(0);
        Some(repo)
    }

    /// The compiler is made by `prepare`, in `folder`.
    fn with_compiler(folder: &str) -> Option<Self> {
        let repo = Self::new()?;
        let manifest = format!("prepare = 'cd .. && sh make {folder}'{MANIFEST}");
        repo.0.write("repo/bench/yardstick.toml", manifest).write("repo/make", MAKE);
        repo.sh(": >src/k.h; echo 1 >answer; echo /build >.gitignore; commit").exits(0);
        Some(repo)
    }

    fn sh(&self, script: &str) -> Outcome {
        let functions = r#"yardstick() { "$0" "$@"; }; commit() { git add -A; git commit -qm x; }"#;
        let mut shell = self.0.prepared("sh");
        shell.args(["-ec", &format!("{functions}; cd repo; {script}"), YARDSTICK]);
        let config = "[user]\nname = t\nemail = t@example.invalid\n[protocol.file]\nallow = always";
        shell.env("GIT_CONFIG_GLOBAL", self.0.write("gitconfig", config).path("gitconfig"));
        shell
            .env("GIT_CEILING_DIRECTORIES", self.0.path(".."))
            .env("XDG_CACHE_HOME", self.0.path("cache"));
        Outcome::of(&mut shell)
    }

    #[track_caller]
    fn differs(&self, script: &str) -> Outcome {
        self.sh(script).exits(1).prints("different answer: k")
    }

    /// The name, size and time of everything in a folder, including `.git`.
    fn listing(&self, folder: &str) -> String {
        self.sh(&format!("find {folder} -printf '%p %s %T@\n' | sort")).exits(0).stdout
    }
}

/// The first command that an error gives in backquotes.
fn advice(outcome: Outcome) -> String {
    let (_, rest) = outcome.stderr.split_once("`git ").expect(&outcome.stderr);
    format!("git {}", rest.split_once('`').unwrap().0)
}

#[test]
fn uncommitted_edits_are_new_and_the_repository_is_not_touched() {
    let Some(repo) = Repo::new() else { return };
    repo.sh("echo 'src/* export-ignore' >.gitattributes; commit").exits(0);
    let commit = repo.sh("git rev-parse HEAD").stdout;
    let heading = format!("mine against git revision main ({})", &commit[..10]);
    repo.sh(&format!("{CHECK} --against main")).exits(0).prints(&heading);
    assert_eq!(verdicts(&repo.0), ["unchanged"]);
    assert_eq!(comparison(&repo.0)["revision"]["commit"], commit.trim());
    assert_eq!(comparison(&repo.0)["differences"], serde_json::json!([]));

    repo.sh(&format!(
        "echo >>src/k.c; git stash -q; {CHANGE}; git add src; echo >>src/k.h
        git config core.splitIndex true; git config core.sparseCheckout true
        echo /bench >.git/info/sparse-checkout
        printf '#!/bin/sh\ntouch %s/hooked' $PWD | install /dev/stdin .git/hooks/post-index-change"
    ))
    .exits(0);
    let before = repo.listing(".");
    repo.differs(&format!("{CHECK} --against main"));
    repo.differs("cd src; yardstick --check --suite ../bench/yardstick.toml --against HEAD");
    repo.differs("cd /; yardstick --check --suite $OLDPWD/bench --against main");
    assert_eq!(repo.listing("."), before);
}

#[test]
fn a_folder_comes_first_and_three_dots_mean_the_merge_base() {
    let Some(repo) = Repo::new() else { return };
    repo.sh(&format!("git branch topic; {CHANGE}; commit; git worktree add -q ../linked topic"))
        .exits(0);
    repo.sh(&format!("cd ../linked; {CHECK} --against main...")).exits(0);
    repo.differs(&format!("cd ../linked; mkdir main; {CHECK} --against main"));
    repo.sh(&format!("cd ../linked; {CHECK} --save-builds main; {CHECK} --against main"))
        .exits(0)
        .prints("mine against main compared kept builds");
    for name in ["mian", "main..topic", "^main", "main:src", "--all"] {
        repo.sh(&format!("{CHECK} '--against={name}'"))
            .cannot_run(&format!("{name} holds no kept builds, and is no git revision"));
    }
    repo.sh(&format!("rm -rf .git; {CHECK} --against main"))
        .cannot_run("is no git revision: git says");
}

#[test]
fn the_revision_has_its_own_manifests_or_else_todays() {
    let Some(repo) = Repo::new() else { return };
    repo.0.write("repo/new/s.toml", "extends = '../bench'").write("repo/src/k.h", "");
    repo.sh("sed -i 's/-I{dir}/-DK=2/' bench/yardstick.toml").exits(0);
    repo.differs("yardstick --check --suite new/s.toml --against main")
        .prints("new/s.toml is not in that revision")
        .prints("c: flags was");

    // Today's code must not stand in for a source that the revision lacks.
    repo.sh("mv src/k.c src/j.c; sed 's/k[.]c/j.c/' bench/yardstick.toml >new/s.toml").exits(0);
    repo.sh("yardstick --check --suite new/s.toml --against main").cannot_run("src/j.c");
}

#[test]
fn options_may_name_rows_and_builds_that_the_revision_lacks() {
    let Some(repo) = Repo::new() else { return };
    let manifest = MANIFEST
        .replace("kernel = [", "kernel = [{ name = 'j', symbol = 'k', returns = 'i32' }, ")
        .replace(
            "build = [",
            "build = [{ name = 'd', toolchain = 'cc', sources = ['../src/k.c'] }, ",
        );
    repo.0.write("repo/bench/yardstick.toml", manifest);
    repo.sh(&format!("{CHECK} --against main --kernel j --kernel k --subject d")).exits(0);
    assert_eq!(verdicts(&repo.0), ["new", "new", "new", "unchanged"]);
    repo.sh(&format!("{CHECK} --against main --kernel j")).exits(3).prints("nothing in common");
    repo.sh(&format!(
        "git checkout -q .; git rm -q src/k.h; commit; {CHANGE}; {CHECK} --against main"
    ))
    .cannot_run("does not build, so nothing was compared")
    .cannot_run("--against: revision main (");
}

#[test]
fn outside_files_and_ignored_data_are_shared() {
    let Some(repo) = Repo::new() else { return };
    let with_data = MANIFEST.replace("returns", "args = [{ in = 'x' }], returns");
    repo.0.write(
        "repo/bench/yardstick.toml",
        with_data + "data.x = { type = 'u8', file = 'corpus/x' }",
    );
    let source = "#include \"../../beside/one.h\"\n#include \"k.h\"
        int k(const unsigned char *x) { return *x * K * ONE; }";
    repo.0.write("repo/src/k.c", source).write("beside/one.h", "#define ONE 1\n");
    repo.0.write("repo/bench/corpus/x", "a").write("repo/.gitignore", "corpus");
    repo.sh(&format!("commit; {CHECK} --against main")).exits(0);

    let move_out = "cp -R bench ../mine; sed -i 's|../src|../repo/src|' ../mine/*.toml";
    repo.differs(&format!(
        "{CHANGE}; {move_out}; cd ..; yardstick --check --suite mine --against main"
    ));
    repo.sh(&format!("sed -i \"s|../src|$PWD/src|\" bench/*.toml; commit; {CHECK} --against main"))
        .cannot_run("and not the revision's own; name it by a relative path");
}

#[test]
fn each_side_prepares_its_own_compiler() {
    let Some(repo) = Repo::with_compiler("build") else { return };
    let check = format!("{CHECK} --build './build/cc -O2' --cc ./build/cc --against main");
    repo.sh(&check).exits(0).prints("same compiler hash");
    repo.differs(&format!("echo 2 >answer; {check}")).prints("other compiler hash");
    repo.sh(&format!("{CHECK} --cc $PWD/build/cc --against main"))
        .cannot_run("and not the revision's own");

    // A revision from before `prepare` gets today's, and with none the compiler is missing.
    repo.sh("echo 1 >answer; sed -i 1d bench/*.toml; commit; echo 2 >answer").exits(0);
    repo.sh(&check).cannot_run("what a manifest's `prepare` command makes");
    repo.differs(&format!("git checkout -q HEAD~ bench; {check}"));
    repo.sh(&format!("echo 'echo broken; exit 1' >make; {CHECK}"))
        .cannot_run("the `prepare` of")
        .cannot_run("broken");
}

#[test]
fn a_build_folder_beside_the_repository_is_not_shared() {
    let Some(repo) = Repo::with_compiler("../build") else { return };
    repo.differs(&format!("echo 2 >answer; export CC=../build/cc; {CHECK} --against main"));
    assert!(repo.0.read("build/cc").contains("-DK=2"));
}

#[test]
fn prepare_may_make_the_sources() {
    let sandbox = Sandbox::new();
    let manifest = MANIFEST.replace("../src/k.c", "made.c");
    sandbox.write("base.toml", format!("prepare = ['cp', 'k.in', 'made.c']{manifest}"));
    sandbox.write("sub/s.toml", "extends = '../base.toml'\nprepare = 'cp ../made.c {dir}/seen'");
    sandbox.write("k.in", "int k(void) { return 1; }").run("--check --suite sub/s.toml").exits(0);
    assert_eq!(sandbox.read("sub/seen"), sandbox.read("k.in"));

    let told = r#"['awk', 'BEGIN { printf "%s", ENVIRON["PWD"] >"told" }']"#;
    sandbox.write("sub/s.toml", format!("extends = '../base.toml'\nprepare = {told}"));
    sandbox.run("--check --suite sub/s.toml").exits(0);
    assert!(sandbox.read("sub/told").ends_with("/sub"));
}

/// As from a hook, whose variables would point the revision's `prepare` at the user's index.
#[test]
fn a_killed_run_leaves_nothing_in_the_repository() {
    let Some(repo) = Repo::new() else { return };
    let wait = "prepare = 'git rm -q yardstick.toml; kill -9 $PPID; sleep 60'";
    repo.0.write("repo/bench/yardstick.toml", format!("{wait}{MANIFEST}"));
    repo.sh("commit; sed -i 1d bench/*.toml").exits(0);
    let before = repo.listing(".git bench src");
    let hook = "export GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index";
    repo.sh(&format!("{hook}; {CHECK} --against main --out out")).exits(128 + 9);
    assert_eq!(repo.listing(".git bench src"), before);
    assert_eq!(repo.sh("find out -name k.c").exits(0).stdout, "");
}

#[test]
fn a_submodule_is_at_the_commit_that_the_revision_records() {
    let Some(repo) = Repo::new() else { return };
    repo.sh("cp -R src ../library; (cd ../library; git init -qb main; commit)
        git rm -qr src; git submodule add -q file://$PWD/../library src; commit
        (cd ../library; echo '#define K 2' >k.h; commit); git -C src pull -q; commit
        git clone -q --depth 2 --recurse-submodules --shallow-submodules file://$PWD ../shallow")
        .exits(0);
    repo.differs(&format!("{CHECK} --against HEAD~"));
    let check = format!("cd ../shallow; {CHECK} --against HEAD~");
    let fetch = advice(repo.sh(&check).cannot_run("its submodule src lacks the commit"));
    repo.differs(&format!("{fetch}; {check}"));
    repo.differs(&format!(
        "git rm -q src; cp -R ../library src; rm -rf src/.git; {CHECK} --against HEAD~"
    ));
}

#[test]
fn a_shallow_clone_is_given_the_command_that_fetches_the_revision() {
    let Some(repo) = Repo::new() else { return };
    let commit = repo.sh("git rev-parse HEAD").stdout;
    repo.sh(&format!("git switch -qc topic; {CHANGE}; commit")).exits(0);
    for name in ["main", "origin/main", "main...", "HEAD~", commit.trim(), &commit[..8]] {
        let check = format!("{CHECK} --against {name}");
        let clone = "rm -rf ../clone; git clone -q --depth 1 file://$PWD ../clone; cd ../clone";
        let fetch = advice(repo.sh(&format!("{clone}; {check}")).cannot_run("shallow clone"));
        repo.differs(&format!("cd ../clone; {fetch}; {check}"));
    }
}

#[test]
fn a_partial_clone_gains_no_objects() {
    let Some(repo) = Repo::new() else { return };
    repo.sh(&format!(
        "{CHANGE}; commit; git config uploadpack.allowFilter true
        git clone -q --filter=blob:none file://$PWD ../partial"
    ))
    .exits(0);
    let before = repo.listing("../partial");
    repo.differs(&format!("cd ../partial; {CHECK} --against HEAD~"));
    assert_eq!(repo.listing("../partial"), before);
}

#[test]
fn a_checkouts_built_in_suites_are_the_revisions() {
    let Some(repo) = Repo::new() else { return };
    repo.sh(&format!(
        "mkdir data; cp '{ROOT}'/data/*toolchains.toml data; cp bench/*.toml data/codegen.toml
        commit; {CHANGE}"
    ))
    .exits(0);
    repo.differs("export YARDSTICK_DATA=data; yardstick --check --against main");
    repo.sh("unset YARDSTICK_DATA; yardstick --check --against main")
        .cannot_run("part of this binary");
}

#[test]
fn a_python_suite_is_compared_with_its_revision() {
    let Some(repo) = Repo::new().filter(|_| !lacks("python3")) else { return };
    let manifest = "kernel = [{ name = 'k', source = 'k.py' }]
        build = [{ name = 'it', toolchain = 'cpython' }]";
    repo.0.write("repo/bench/yardstick.toml", manifest);
    repo.0.write("repo/bench/k.py", "def bench() -> int:\n    return 1\n");
    repo.sh(&format!("commit; {CHECK} --against main")).exits(0).prints("unchanged: 1 row");
    repo.differs(&format!("sed -i s/1/2/ bench/k.py; {CHECK} --against main"));
    repo.sh(&format!(
        "echo 'def (' >>bench/k.py; commit; sed -i 3d bench/k.py; {CHECK} --against main"
    ))
    .exits(3)
    .prints("not comparable: k; the revision's build was refused");
}

/// The package brings its own build backend, so that nothing is downloaded.
#[test]
fn a_python_package_in_the_repository_is_the_revisions() {
    let Some(repo) = Repo::new().filter(|_| !lacks("python3") && !lacks("uv")) else { return };
    let backend = r#"
import os, zipfile
def build_editable(folder, *_):
    name, info = "mine-1-py3-none-any.whl", "mine-1.dist-info/"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("mine.pth", os.getcwd())
        wheel.writestr(info + "METADATA", "Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(info + "RECORD", "")
    return name
"#;
    let project = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']
        [project]\nname = 'mine'\nversion = '1'";
    let manifest = "requirements = ['../src']\nkernel = [{ name = 'k', source = 'k.py' }]
        build = [{ name = 'it', toolchain = 'cpython' }]";
    repo.0.write("repo/src/backend.py", backend).write("repo/src/pyproject.toml", project);
    repo.0.write("repo/bench/yardstick.toml", manifest).write("repo/src/mine.py", "K = 1\n");
    repo.0.write("repo/bench/k.py", "import mine\ndef bench() -> int:\n    return mine.K\n");
    repo.differs(&format!("commit; echo 'K = 22' >src/mine.py; {CHECK} --against main"));
}
