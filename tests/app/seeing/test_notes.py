"""Every result names what the readers of its tables left out."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from photopsia import Design, Mosaic, acuity, linearity, read_mosaic, see, study
from photopsia.cli import main

WINDOW = {"size_deg": 0.5, "dpi": 58}
CONES = pd.DataFrame(Mosaic.simulated(Design().replace(**WINDOW)).columns).assign(grader="A")
ARRAY = pd.DataFrame({"x_um": [0, 60], "y_um": 0, "diameter_um": 20, "radius_um": 9, "kohm": 5})
CURVES = pd.DataFrame(
    {"distance_um": 0, "current_ua": [1, 2, 4], "probability": [0.1, 0.5, 0.9], "cell_id": 7}
)
TABLES = {
    "cones": ({"mosaic": CONES}, ["grader"]),
    "array": ({"array": ARRAY, "activation_curves": CURVES}, ["cell_id", "radius_um, kohm"]),
}


@pytest.mark.parametrize("command", ["see", "video", "study", "acuity"])
@pytest.mark.parametrize("kind", TABLES)
def test_unused_columns_are_named_once(kind, command, tmp_path, photo_folder):
    given, unused = TABLES[kind]
    first, second = (Image.new("L", (8, 8), level) for level in (0, 255))
    first.save(tmp_path / "clip.gif", save_all=True, append_images=[second])
    small = {"photos": list(photo_folder.iterdir())[:2], "train": 10, "test": 2}
    result = {
        "see": lambda **own: see(np.ones((9, 9)), **own),
        "video": lambda **own: see(tmp_path / "clip.gif", **own),
        "study": lambda **own: study(sweeps=[{"noise": [True, False]}], **small, **own),
        "acuity": lambda **own: acuity(trials=16, **own),
    }[command](**given, **WINDOW)
    assert [sum(words in note for note in result.notes) for words in unused] == [1] * len(unused)


def test_a_mosaic_that_was_read_beforehand_keeps_its_notes():
    assert "grader" in linearity(mosaic=read_mosaic(CONES)[:40], size_deg=0.5).notes[0]


def test_the_command_prints_them(tmp_path, capsys):
    ARRAY.to_csv(tmp_path / "array.csv", index=False)
    Image.new("L", (8, 8)).save(tmp_path / "black.png")
    picture, array, output = (str(tmp_path / name) for name in ("black.png", "array.csv", "out"))
    assert main(["see", picture, "--array", array, "-o", output]) == 0
    assert "kohm" in capsys.readouterr().err
