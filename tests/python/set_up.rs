//! Finding an interpreter, making environments, and work folders that cannot hold them.

use crate::common::{Outcome, Sandbox, lacks, lacks_mounts};
use crate::{ANSWER, CPYTHON, CPYTHON_AND_BY, one_program};

#[test]
fn a_noexec_or_full_work_folder_is_named_as_the_cause() {
    if lacks("python3") || lacks_mounts() {
        return;
    }
    let sandbox = one_program(ANSWER, CPYTHON_AND_BY);
    sandbox.write("disk/.keep", "");
    for (options, cause) in [("noexec", "is on a noexec mount"), ("size=1m", "No space left")] {
        let script = format!(
            r#"mount -t tmpfs -o {options} none disk && "$0" --suite . --check --out disk"#
        );
        Outcome::of(&mut sandbox.with_mounts(&script)).cannot_run(cause);
    }
}

#[test]
fn with_no_suitable_interpreter_it_says_what_to_install() {
    let sandbox = one_program(ANSWER, &format!("python = '>=3.99'\n{CPYTHON}"));
    sandbox.run("--suite . --check").cannot_run("needs CPython >=3.99").cannot_run("Install one");
}

#[test]
fn an_environment_is_made_by_uv_or_else_by_pip_and_then_needs_no_index() {
    if lacks("uv") || lacks("/usr/bin/python3") {
        return;
    }
    for (installer, path) in
        [("uv", std::env::var("PATH").unwrap()), ("pip", "/usr/bin:/bin".into())]
    {
        let sandbox = Sandbox::new();
        let kernel = "kernel = [{ name = 'p', source = 'p.py' }]";
        sandbox.write(
            "yardstick.toml",
            format!("requirements = ['six==1.16.0']\n{kernel}\n{CPYTHON}"),
        );
        sandbox.write("p.py", "import six\ndef bench(): return six.__version__");
        let mut command = sandbox.command();
        command.args(["--suite", ".", "--check"]).env("PATH", path);
        let said = Outcome::of(&mut command).exits(0).stderr;
        assert!(
            said.contains("installing six") && said.contains(&format!("with {installer}")),
            "{said}"
        );
        command.env("PIP_NO_INDEX", "1").env("UV_OFFLINE", "1").env("UV_NO_CACHE", "1");
        assert_eq!(Outcome::of(&mut command).exits(0).prints("six 1.16.0").stderr, "");
    }
}
