//! The command line.

use serde_json::json;

use crate::common::{Outcome, Sandbox};
use crate::{SCALE, SCALE_KERNEL, TIMED, c_build, scale_with, suite};

#[test]
fn a_bad_option_cannot_run_and_says_why() {
    let sandbox = Sandbox::new();
    for (arguments, message) in [
        ("--filter nothing", "no kernel's name contains `nothing`"),
        ("--kernel f32_saxy", "did you mean `f32_saxpy`?"),
        ("--suite codgen", "did you mean `codegen`?"),
        ("--suite gone.toml", "gone.toml"),
        ("--build rsut", "did you mean `rust`?"),
        ("--with fortran", "unknown build `fortran`"),
        ("--build rust --subject cc", "--subject: unknown build"),
        ("--rounds 0", "from 1 to"),
        ("--sample-time 3", "with its unit"),
        ("--noise-limit much", "a percentage"),
        ("--timeout nan", "seconds above 0"),
        ("--profile fast", "release"),
        ("--shard 3/2", "I from 1 to N"),
        ("--cpu 9999", "may use only"),
        ("--json no/such/folder.json", "cannot write"),
    ] {
        sandbox.run(arguments).cannot_run(message);
    }
}

#[test]
fn saved_results_are_not_replaced_unasked() {
    let sandbox = suite(SCALE_KERNEL, SCALE);
    sandbox
        .write("r.json", "precious")
        .run("--suite s.toml --check --json r.json")
        .cannot_run("--overwrite");
    assert_eq!(sandbox.read("r.json"), "precious");
    sandbox.run("--suite s.toml --check --json r.json --overwrite").exits(0);
    assert_eq!(sandbox.read("r.json"), sandbox.read("out/last.json"));
}

#[test]
fn subject_reference_and_with_choose_the_ratios() {
    let sandbox = scale_with(
        &(c_build("two", "") + &c_build("three", "") + &c_build("extra", "optional = true")),
    );
    for (arguments, expected) in [
        ("", "three/one three/two"),
        ("--subject one", "one/two one/three"),
        ("--reference two", "one/two three/two"),
        ("--build one --build two", "two/one"),
        ("--with extra --build one", "extra/one"),
    ] {
        sandbox.run(&format!("--suite s.toml --check {arguments}")).exits(0);
        let pairs = sandbox.last()["suites"][0]["pairs"].take();
        let named = |pair: &serde_json::Value| {
            format!("{}/{}", pair["of"].as_str().unwrap(), pair["to"].as_str().unwrap())
        };
        assert_eq!(
            pairs.as_array().unwrap().iter().map(named).collect::<Vec<_>>().join(" "),
            expected
        );
    }
}

#[test]
fn a_row_over_the_noise_limit_is_inconclusive_unless_allowed() {
    let sandbox = suite(SCALE_KERNEL, SCALE);
    sandbox
        .run("--suite s.toml --rounds 9 --reps 2 --noise-limit 0%")
        .exits(3)
        .prints("? scale: its noise")
        .prints("the load was");
    let row = sandbox.row("scale");
    assert_eq!(
        (&row["status"], row["rounds"][0]["samples"]["one"]["offset"].as_array().unwrap().len()),
        (&json!("noisy"), crate::samples_a_round(&row, 2))
    );
    sandbox.run(&format!("--suite s.toml --noise-limit 0 {TIMED}")).exits(0);
}

#[test]
fn colour_is_for_terminals_without_no_color() {
    let sandbox = Sandbox::new();
    let on_terminal = |prefix: &str| {
        let mut script = std::process::Command::new("script");
        script
            .envs(sandbox.command().get_envs().filter_map(|(name, value)| Some((name, value?))))
            .env("TERM", "xterm")
            .env_remove("NO_COLOR");
        Outcome::of(script.args([
            "-qec",
            &format!("{prefix} '{}' list", crate::common::YARDSTICK),
            "/dev/null",
        ]))
        .exits(0)
        .stdout
    };
    assert!(on_terminal("").contains("\x1b[1m"));
    assert!(!on_terminal("NO_COLOR=1").contains('\x1b'));
}
