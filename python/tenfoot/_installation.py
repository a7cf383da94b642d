"""Prints this Python, and the folders that a sandbox needs for it to run Tenfoot."""

import json
import os
import site
import sys
import sysconfig
from pathlib import Path

if __name__ == "__main__":
    # A prefix such as ~/.local has much else in it, so only these parts are named.
    prefixes = {Path(sys.prefix), Path(sys.base_prefix)}
    parts = [prefix / part for prefix in prefixes for part in ["bin", "lib", "lib64", "pyvenv.cfg"]]
    # An editable install keeps the packages in its source tree.
    ours = [
        Path(__file__).parent.with_name(name)
        for name in ["tenfoot", "stbt", "stbt_core", "pytest_tenfoot", "_tenfoot_command"]
    ]
    found = [
        *parts,
        *ours,
        sysconfig.get_path("purelib"),
        *site.getsitepackages(),
        os.path.realpath(sys.executable),
    ]
    print(
        json.dumps(
            [sys.executable, sorted({str(path) for path in found if not str(path).startswith("/usr/")})]
        )
    )
