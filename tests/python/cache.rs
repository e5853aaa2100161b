//! What is cached, what makes it stale, and what is never cached.

use std::process::Command;

use crate::common::{Outcome, Sandbox, lacks};
use crate::{ANSWER, CPYTHON_AND_BY, build, installed, one_program, write_script};

/// Checks the suite, and says whether `by`'s build came from the cache.
fn is_reused(sandbox: &Sandbox, variables: &[(&str, &str)]) -> bool {
    Outcome::of(
        sandbox.command().args(["--suite", ".", "--check"]).envs(variables.iter().copied()),
    )
    .exits(0);
    build(sandbox, "by")["python"]["from_cache"] == 1
}

fn shell(sandbox: &Sandbox, line: &str) {
    assert!(
        Command::new("sh")
            .args(["-ec", line])
            .current_dir(sandbox.path(""))
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn a_build_is_reused_until_what_went_into_it_changes() {
    if lacks("python3") {
        return;
    }
    let sandbox = one_program(ANSWER, CPYTHON_AND_BY);
    assert!(!is_reused(&sandbox, &[]));
    assert!(is_reused(&sandbox, &[("CFLAGS", "-O0")]), "the caller's flags never reach a build");

    shell(&sandbox, "cp -p p.py before; sed -i s/7/8/ p.py; touch -r before p.py");
    assert!(!is_reused(&sandbox, &[]), "the source changed, though not its size or time");

    assert!(!is_reused(&sandbox, &[("CC", "cc -fno-inline")]));
    assert!(build(&sandbox, "by")["python"]["c_flags"].to_string().contains("-fno-inline"));

    shell(&sandbox, "for file in out/python/cache/*/files/*.so; do echo >> $file; done");
    assert!(!is_reused(&sandbox, &[]), "the artefact was changed");
    assert!(is_reused(&sandbox, &[]));

    sandbox.write(
        "yardstick.toml",
        sandbox
            .read("yardstick.toml")
            .replace("toolchain = 'by'", "toolchain = 'by', flags = ['--no-any']"),
    );
    assert!(!is_reused(&sandbox, &[]), "an option changed");
}

#[test]
fn a_users_compiler_is_known_by_its_content_and_a_wrapper_is_never_cached() {
    if lacks("python3") {
        return;
    }
    let sandbox = one_program(ANSWER, CPYTHON_AND_BY);
    is_reused(&sandbox, &[]);
    shell(&sandbox, &format!("cp '{}' my-by", installed(&sandbox, "bin/by").display()));
    let own = [("BY", "./my-by")];
    assert!(!is_reused(&sandbox, &own));
    assert!(is_reused(&sandbox, &own));
    shell(&sandbox, "touch -r my-by before; echo >> my-by; touch -r before my-by");
    assert!(!is_reused(&sandbox, &own), "it was rebuilt under the same name and version");

    write_script(
        &sandbox,
        "wrapped-by",
        &format!("exec '{}' \"$@\"", sandbox.path("my-by").display()),
    );
    write_script(&sandbox, "wrapped-cc", "exec cc \"$@\"");
    for wrapper in [("BY", "./wrapped-by"), ("CC", "./wrapped-cc")] {
        assert!(!is_reused(&sandbox, &[wrapper]) && !is_reused(&sandbox, &[wrapper]));
        assert!(
            build(&sandbox, "by")["python"]["never_cached"].as_str().unwrap().contains("script")
        );
    }
}

#[test]
fn an_editable_install_is_never_cached_and_its_edits_are_seen() {
    if lacks("python3") {
        return;
    }
    let manifest = "
build = [{ name = 'by', toolchain = 'mine' }, { name = 'cpython', toolchain = 'cpython' }]
[toolchain.mine]
packages = ['./tool']
compiler = 'my-tool'
compile = [['{compiler}', '{source}']]
output = 'source'
cacheable = true
";
    // Environments of its own, as this one is for a folder that will go.
    let sandbox = Sandbox::new();
    sandbox
        .write("p.py", ANSWER)
        .write("yardstick.toml", format!("kernel = [{{ name = 'p', source = 'p.py' }}]{manifest}"));
    sandbox.write(
        "tool/pyproject.toml",
        "[project]\nname = 'tool'\nversion = '1'\nscripts = { my-tool = 'tool:main' }\n",
    );
    sandbox.write("tool/tool.py", "def main(): pass\n");
    assert!(!is_reused(&sandbox, &[]));
    sandbox.write("tool/tool.py", "def main(): raise SystemExit('edited')\n");
    sandbox.run("--suite . --check").exits(1).prints("edited");
}

#[test]
fn the_callers_flags_do_not_reach_a_compiler_that_would_take_them() {
    if lacks("python3") {
        return;
    }
    let builds = "build = [{ name = 'cython', toolchain = 'cython' }, { name = 'cpython', toolchain = 'cpython' }]";
    let sandbox = one_program(ANSWER, builds);
    let mut command = sandbox.command();
    command
        .args(["--suite", ".", "--check"])
        .env("CFLAGS", "-O0 -fno-inline")
        .env("PYTHONHOME", "/nowhere");
    Outcome::of(&mut command).exits(0);
    let flags = build(&sandbox, "cython")["python"]["c_flags"].to_string();
    assert!(
        flags.contains("-O") && !flags.contains("-O0") && !flags.contains("-fno-inline"),
        "{flags}"
    );
}

#[test]
fn only_the_most_lately_used_entries_are_kept_and_none_goes_during_another_run() {
    if lacks("python3") {
        return;
    }
    let sandbox = Sandbox::new();
    let manifest = format!("kernel = [{{ name = 'p', source = 'p.py' }}]\n{}", crate::CPYTHON);
    sandbox.write("p.py", ANSWER).write("yardstick.toml", manifest);
    let shelves = [("environments", 32), ("cache", 2000), ("digests", 2000)];
    let old = |shelf: &str, age: u64| {
        let name = match (shelf, age) {
            (_, 40) => "the user's own".to_owned(),
            ("environments", _) => format!("3.13.0t-{age:012x}"),
            _ => format!("{age:032x}"),
        };
        sandbox.path(&format!("out/python/{shelf}/{name}"))
    };
    for (shelf, most) in shelves {
        for age in 1..most + 10 {
            std::fs::create_dir_all(old(shelf, age)).unwrap();
            let used = std::time::SystemTime::now() - std::time::Duration::from_secs(60 * age);
            std::fs::File::open(old(shelf, age)).unwrap().set_modified(used).unwrap();
        }
    }
    let another_run = std::fs::File::create(sandbox.path("out/python/.environments.lock")).unwrap();
    another_run.lock_shared().unwrap();
    sandbox.run("--suite . --check").exits(0);
    assert!(old("environments", 41).exists());

    another_run.unlock().unwrap();
    sandbox.run("--suite . --check").exits(0);
    for (shelf, most) in shelves {
        assert!(old(shelf, most - 2).exists() && !old(shelf, most + 2).exists(), "{shelf}");
    }
    assert!(old("environments", 40).exists());
    assert!(crate::installed(&sandbox, "bin/python").exists());
}
