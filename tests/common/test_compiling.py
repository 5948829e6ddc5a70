import os
import shutil
import subprocess
import sys
from pathlib import Path

import photopsia

PROGRAM = """
import photopsia.fitting.regressors.marquardt, photopsia.encoders.greedy
from photopsia.common.report.figures import Figure, png
from photopsia.doubling import doubled
print(doubled(21), png(Figure())[1:4].decode())
"""
DOUBLING = """
from photopsia.common.compiling import compiler
@compiler()
def doubled(number):
    return 2 * number
"""


def test_an_install_runs_where_it_cannot_cache_and_caches_where_it_can(tmp_path):
    package = tmp_path / "photopsia"
    shutil.copytree(Path(photopsia.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    (package / "doubling.py").write_text(DOUBLING)
    # A file in a folder's place stops even an administrator from writing there.
    for folder in [package, *filter(Path.is_dir, package.rglob("*"))]:
        (folder / "__pycache__").touch()
    homes = ("HOME", "USERPROFILE", "LOCALAPPDATA", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")
    nowhere = dict.fromkeys((*homes, "NUMBA_CACHE_DIR", "MPLCONFIGDIR"), str(package / "py.typed"))

    def printed(program):
        command = [sys.executable, "-c", program]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | nowhere).split()

    assert printed(PROGRAM) == [b"42", b"PNG"]
    (package / "__pycache__").unlink()
    assert printed("from photopsia.doubling import doubled; print(doubled(1))") == [b"2"]
    assert list(package.glob("__pycache__/doubling.*.nbi"))
