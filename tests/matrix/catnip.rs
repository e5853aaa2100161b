//! The built-in matrix, on the real interpreter.

use crate::{lacks_catnips_python, sandbox};

#[test]
fn every_configuration_agrees_on_every_workload() {
    if lacks_catnips_python() {
        return;
    }
    let sandbox = sandbox();
    sandbox
        .run("--suite catnip --with no-tco --check")
        .exits(0)
        .prints("8 kernels checked, 0 refused");
    let builds = sandbox.row("nd_parallel")["builds"].take();
    let names: Vec<&String> = builds.as_object().unwrap().keys().collect();
    assert_eq!(names, ["baseline", "opt0", "opt3", "ast", "jit", "no-tco"]);
}

#[test]
fn every_boundary_gives_the_same_answer_and_only_the_warm_vm_has_a_split() {
    if lacks_catnips_python() {
        return;
    }
    let sandbox = sandbox();
    let boundaries = "--boundary execute --boundary first --boundary prepare --boundary end-to-end";
    let builds = "--build baseline --build ast --build jit";
    let run = format!("--suite catnip --kernel broadcast --rounds 1 {builds} {boundaries}");
    sandbox.run(&run).exits(0);
    let suites = sandbox.last()["suites"].take();
    assert_eq!(suites.as_array().unwrap().len(), 4);
    for suite in suites.as_array().unwrap() {
        for (build, cell) in suite["rows"][0]["builds"].as_object().unwrap() {
            assert_eq!(cell["answer"], suites[0]["rows"][0]["builds"]["baseline"]["answer"]);
            let phases = cell["apart"]["split_ns"].as_object().map(|it| Vec::from_iter(it.keys()));
            match suite["boundary"]["name"] == "execute" && build != "ast" {
                true => assert_eq!(phases.unwrap(), ["parse", "compile", "execute"]),
                false => assert_eq!(phases, None),
            }
        }
    }
}

#[test]
fn a_pragma_that_overrides_a_setting_is_refused() {
    if lacks_catnips_python() {
        return;
    }
    let sandbox = sandbox();
    sandbox.write("pinned.cat", "pragma(\"jit\", False)\n6 * 7\n");
    sandbox.write(
        "yardstick.toml",
        "extends = 'catnip'\nkernel = [{ name = 'pinned', workload = 'pinned.cat' }]",
    );
    sandbox
        .run("--suite . --kernel pinned --check")
        .exits(1)
        .prints("pinned, jit: the configuration was not applied: `jit` is false on the live instance, not true");
    assert_eq!(sandbox.row("pinned")["builds"]["opt3"]["status"], "ok");
}
