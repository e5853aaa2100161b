//! Finding an interpreter, and making environments.

use std::process::Command;

use crate::common::{Outcome, Sandbox, lacks};
use crate::{ANSWER, CPYTHON, build, one_program, write_script};

/// The interpreter itself, which a shim on PATH is not.
fn real_python() -> String {
    let asked =
        Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output().unwrap();
    String::from_utf8(asked.stdout).unwrap().trim().to_owned()
}

/// Checks the suite with nothing on PATH but the sandbox's `bin`.
fn with_own_path(sandbox: &Sandbox) -> Outcome {
    Outcome::of(
        sandbox
            .command()
            .args(["--suite", ".", "--check"])
            .env("PATH", sandbox.path("bin"))
            .env_remove("PYTHON"),
    )
}

#[test]
fn with_no_suitable_interpreter_it_says_what_to_install() {
    let sandbox = one_program(ANSWER, &format!("python = '>=3.99'\n{CPYTHON}"));
    with_own_path(&sandbox)
        .cannot_run("needs CPython >=3.99")
        .cannot_run("apt install python3-dev");
    Outcome::of(sandbox.command().args(["--suite", ".", "--check"]).env("PYTHON", "./absent"))
        .cannot_run("absent");
}

#[test]
fn the_native_suite_needs_no_python() {
    let sandbox = Sandbox::new();
    Outcome::of(
        sandbox.command().args(["--kernel", "u64_fnv1a", "--check"]).env("PYTHON", "/nowhere"),
    )
    .exits(0);
    assert!(!sandbox.path("out/python").exists());
}

#[test]
fn a_shim_that_fails_is_passed_over_for_an_interpreter_of_pyenvs_or_uvs() {
    if lacks("python3") {
        return;
    }
    for (manager, install) in
        [("pyenv", "root/versions/3.12.1/bin"), ("uv", "root/cpython-3.12.1-linux/bin")]
    {
        let sandbox = one_program(ANSWER, CPYTHON);
        write_script(&sandbox, "bin/python3", "exit 127");
        with_own_path(&sandbox).cannot_run("bin/python3: it does not run");
        write_script(
            &sandbox,
            &format!("bin/{manager}"),
            &format!("echo '{}'", sandbox.path("root").display()),
        );
        std::fs::create_dir_all(sandbox.path(install)).unwrap();
        std::os::unix::fs::symlink(real_python(), sandbox.path(install).join("python3")).unwrap();
        with_own_path(&sandbox).exits(0);
    }
}

#[test]
fn requirements_are_installed_once_by_uv_or_else_pip_and_no_compiler_with_them() {
    if lacks("python3") || lacks("uv") {
        return;
    }
    for installer in ["pip", "uv"] {
        let sandbox = Sandbox::new();
        sandbox.write("p.py", "import six\ndef bench():\n    return six.__version__\n");
        sandbox.write("yardstick.toml", format!("requirements = ['six==1.16.0']\nkernel = [{{ name = 'p', source = 'p.py' }}]\n{CPYTHON}"));
        write_script(&sandbox, "bin/python3", &format!("exec '{}' \"$@\"", real_python()));
        if installer == "uv" {
            std::os::unix::fs::symlink(which::which("uv").unwrap(), sandbox.path("bin/uv"))
                .unwrap();
        }
        let first = with_own_path(&sandbox).exits(0).prints("six 1.16.0");
        assert_eq!(first.stderr.lines().count(), 1, "{}", first.stderr);
        assert!(
            first.stderr.starts_with("installing six") && first.stderr.trim().ends_with(installer),
            "{}",
            first.stderr
        );

        let mut offline = sandbox.command();
        offline
            .args(["--suite", ".", "--check"])
            .env("PYTHON", real_python())
            .env("PIP_NO_INDEX", "1")
            .env("UV_OFFLINE", "1");
        assert_eq!(Outcome::of(&mut offline).exits(0).stderr, "");
    }
}

#[test]
fn a_failed_install_is_not_taken_for_an_environment() {
    if lacks("python3") {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("p.py", ANSWER).write("broken-1-py3-none-any.whl", "not a wheel");
    sandbox.write("yardstick.toml", format!("requirements = ['broken-1-py3-none-any.whl']\nkernel = [{{ name = 'p', source = 'p.py' }}]\n{CPYTHON}"));
    for _ in 0..2 {
        sandbox.run("--suite . --check").cannot_run("environment with [broken-1-py3-none-any.whl]");
    }
}

#[test]
fn two_versions_of_a_compiler_are_columns_in_one_run() {
    if lacks("python3") {
        return;
    }
    let builds = "build = [
        { name = 'old', toolchain = 'cython', package = 'Cython==3.1.4' },
        { name = 'new', toolchain = 'cython' },
        { name = 'cpython', toolchain = 'cpython' },
    ]";
    let sandbox = one_program(ANSWER, builds);
    sandbox.run("--suite . --check").exits(0).prints("ython 3.1.4").prints("ython 3.3.2");
    assert_ne!(build(&sandbox, "old")["compiler"], build(&sandbox, "new")["compiler"]);
}

#[test]
fn two_interpreters_are_columns_in_one_run() {
    if lacks("python3") || lacks("/usr/bin/python3") {
        return;
    }
    let builds = "build = [
        { name = 'found', toolchain = 'cpython' },
        { name = 'system', toolchain = 'cpython', compiler = '/usr/bin/python3' },
    ]";
    let sandbox = one_program(
        "import os, sys\ndef bench():\n    return os.path.realpath(sys.executable)\n",
        builds,
    );
    let outcome = sandbox.run("--suite . --check");
    let [found, system] =
        [real_python(), "/usr/bin/python3".into()].map(|path| std::fs::canonicalize(path).unwrap());
    assert_eq!(
        build(&sandbox, "system")["python"]["interpreter"]["path"],
        system.to_str().unwrap()
    );
    // Each answers with its own path, so they disagree exactly if they are two.
    outcome.exits((found != system).into());
}

#[test]
fn the_self_check_says_when_it_has_no_python() {
    let sandbox = Sandbox::new();
    let outcome =
        Outcome::of(sandbox.command().args(["--self-check", "--check"]).env("PYTHON", "/nowhere"));
    outcome.exits(0).prints("Python builds were not checked");
}
