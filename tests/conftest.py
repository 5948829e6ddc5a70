from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from matplotlib.figure import Figure
from PIL import Image
from skimage import data

from photopsia.app.studies.sweeps import Study
from photopsia.common.report import figures, panels
from photopsia.decoders.networks import Cnn, Mlp
from tests.scenes import coloured_leaves, dead_leaves

settings.register_profile("seeded", derandomize=True, max_examples=20, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Outside reference material, which is kept beside the checkout and is not distributed."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("needs the outside reference material in ../shared")
    return folder


@pytest.fixture
def short_training(monkeypatch):
    """For tests of what runs, and not of how well it learns."""
    monkeypatch.setattr(Study, "train", 160)
    for network in (Mlp, Cnn):
        monkeypatch.setattr(network, "default_epochs", 2)


@pytest.fixture
def undrawn(monkeypatch):
    """For tests that are not about pictures: figures are made, but saved blank, in a moment."""
    saved, blank = figures._saved, Figure((0.1, 0.1))
    monkeypatch.setattr(figures, "_saved", lambda _, inches=None, **how: saved(blank, **how))
    monkeypatch.setattr(panels, "_alone", lambda *_: panels.whole(blank))


@pytest.fixture(scope="session")
def camera():
    return np.asarray(data.camera())


@pytest.fixture(scope="session")
def photo_folder(tmp_path_factory):
    """Eighty generated photos: enough for intervals. Tests must not change it."""
    folder = tmp_path_factory.mktemp("photos")
    for number in range(80):
        Image.fromarray(dead_leaves(160, seed=number)).save(folder / f"{number:02}.png")
    return folder


@pytest.fixture(scope="session")
def colour_photo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("colour-photos")
    for number in range(24):
        Image.fromarray(coloured_leaves(128, seed=number)).save(folder / f"{number:02}.png")
    return folder
