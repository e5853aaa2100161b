"""Prints what the harness needs to know about an interpreter, as a line of JSON."""

import importlib.util
import json
import os
import sys
import sysconfig

facts = {
    "executable": os.path.realpath(sys.executable),
    "implementation": sys.implementation.name,
    "release": sys.version_info[:3],
    "version": sys.version,
    "free_threaded": bool(sysconfig.get_config_var("Py_GIL_DISABLED")),
    "has_pip": importlib.util.find_spec("ensurepip") is not None,
    "headers": sysconfig.get_path("include"),
    "c_compiler": sysconfig.get_config_var("CC") or "cc",
    "cxx_compiler": sysconfig.get_config_var("CXX") or "c++",
    "c_flags": [sysconfig.get_config_var(name) for name in ("CFLAGS", "CCSHARED", "LDSHARED")],
}
print(json.dumps(facts))
