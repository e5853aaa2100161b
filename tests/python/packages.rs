//! Programs of several modules that import each other.

use crate::common::{Sandbox, lacks};
use crate::{sharing_environments, write_script};

fn physics(builds: &str) -> Sandbox {
    let sandbox = sharing_environments(Sandbox::new());
    let kernel =
        "{ name = 'step', entry = 'physics.solver:step', sources = ['physics', 'sizes.py'] }";
    let cpython = "{ name = 'cpython', toolchain = 'cpython' }";
    sandbox.write("yardstick.toml", format!("kernel = [{kernel}]\nbuild = [{{ name = 'compiled', toolchain = 'mine' }}, {cpython}]\n{builds}"));
    sandbox.write("sizes.py", "def size() -> int:\n    return 1000\n");
    sandbox.write("physics/__init__.py", "from .solver import step\n");
    sandbox.write("physics/util.py", "def total(n: int) -> int:\n    return sum(range(n))\n");
    sandbox.write(
        "physics/solver.py",
        "from physics.util import total\nfrom sizes import size\n\
         def step() -> int:\n    return total(size())\n",
    );
    sandbox
}

#[test]
fn mypyc_compiles_modules_that_import_each_other() {
    if lacks("python3") {
        return;
    }
    let sandbox = physics("");
    sandbox.write("yardstick.toml", sandbox.read("yardstick.toml").replace("mine", "mypyc"));
    sandbox.run("--suite . --check").exits(0);
    assert_eq!(sandbox.row("step")["builds"]["compiled"]["python"]["interpreted_calls"], 0);
}

#[test]
fn a_sibling_that_an_extension_interprets_is_refused() {
    if lacks("python3") {
        return;
    }
    let sandbox = physics(
        "[toolchain.mine]
packages = ['basedpython==0.0.1b1']
compile = [['{dir}/embed'], ['by', 'compile', '{sources}', '--out', '{output}']]
output = 'extension'",
    );
    // As under mypyc, the sibling has an extension that is never loaded, and has the right stamp.
    write_script(
        &sandbox,
        "embed",
        r#"cat - physics/__init__.py > new <<END
import sys, types
sys.modules["sizes"] = types.ModuleType("sizes")
exec('''$(cat sizes.py)
''', vars(sys.modules["sizes"]))
END
mv new physics/__init__.py"#,
    );
    let outcome = sandbox.run("--suite . --check").exits(1);
    outcome.prints("`sizes` is really interpreted: its extension was not loaded");
}

#[test]
fn a_decline_elsewhere_does_not_excuse_an_interpreted_entry() {
    if lacks("python3") {
        return;
    }
    let program = "
import dataclasses
@dataclasses.dataclass
class Point:
    x: int
exec('def bench(): return Point(1).x', globals())
";
    let outcome = crate::one_program(program, crate::CPYTHON_AND_BY).run("--suite . --check");
    outcome.exits(1).prints("by leaves `Point` interpreted").prints("hands the timed function");
}
