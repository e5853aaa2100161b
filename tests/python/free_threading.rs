//! A free-threaded build must really run without the GIL.

use crate::common::{Sandbox, lacks};
use crate::sharing_environments;

#[test]
fn cython_leaves_the_gil_off_and_a_build_that_turns_it_on_is_refused() {
    if lacks("python3.14t") {
        return;
    }
    let manifest = "
subject = 'cpython'
reference = 'cpython'
kernel = [{ name = 'p', source = 'p.py' }]
build = [
    { name = 'cpython', toolchain = 'cpython', python = 'python3.14t' },
    { name = 'cython', toolchain = 'cython', python = 'python3.14t' },
    { name = 'needs it', toolchain = 'cython', python = 'python3.14t', flags = ['-X', 'freethreading_compatible=False'] },
    { name = 'kept off', toolchain = 'cython', python = 'python3.14t', flags = ['-X', 'freethreading_compatible=False'], env = { PYTHON_GIL = '0' } },
]";
    let sandbox = sharing_environments(Sandbox::new());
    sandbox.write("yardstick.toml", manifest);
    sandbox.write("p.py", "import sys\ndef bench(): return sys._is_gil_enabled()");
    let outcome = sandbox.run("--suite . --check").exits(1);
    outcome.prints("p, needs it: it is not free-threaded: importing `p` turned the GIL back on");
    for build in ["cython", "kept off"] {
        assert_eq!(sandbox.row("p")["builds"][build]["check"], "=", "{build}");
    }
}
