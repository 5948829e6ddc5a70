import subprocess
import sys

import numpy as np
import pytest

from photopsia import to_grey, to_light, white_radiance
from photopsia.eye import display


def test_srgb_levels_survive_linear_light():
    levels = np.arange(256, dtype=np.uint8)
    assert np.array_equal(to_grey(to_light(levels)), levels)
    assert to_light(np.uint8(128)) == pytest.approx(0.21586, abs=1e-5)
    assert to_grey([-1, 0.5, 2]).tolist() == [0, 188, 255]


def test_white_has_the_asked_luminance():
    lumens = 683 * np.trapezoid(white_radiance(80) * display.LUMINOUS_EFFICIENCY, dx=10)
    assert lumens == pytest.approx(80, rel=1e-3)


def test_cie_tables_agree_with_colour_science():
    # In its own process, since importing it changes NumPy's print options.
    script = """
import colour
for table in colour.SDS_ILLUMINANTS["D65"], colour.SDS_LEFS["CIE 1924 Photopic Standard Observer"]:
    print(*(table[nm] for nm in range(400, 701, 10)))
"""
    lines = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert np.allclose(np.loadtxt(lines), [display.D65, display.LUMINOUS_EFFICIENCY], rtol=1e-5)
