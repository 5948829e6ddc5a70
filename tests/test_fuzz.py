"""Whatever a file holds, reading it gives a usable result or an `InputError`.

FUZZ_ROUNDS=100 tries a hundred times as many files.
"""

import hashlib
import json
import os
from contextlib import suppress
from random import Random

import numpy as np
import pandas as pd
import pytest

import photopsia
from photopsia import Design, Electrodes, InputError, Physiology
from photopsia.app.patient.files.models import model_files
from photopsia.app.patient.files.trials import Layout, read_thresholds, read_trials
from photopsia.app.seeing.files import checkpoints
from photopsia.app.seeing.files.networks import network_bytes
from photopsia.app.seeing.workflows.study import plan_study
from photopsia.common.files import folders
from tests import damage
from tests.patients import quick_fit
from tests.scenes import dead_leaves

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))
PHOTOS = [dead_leaves(96, seed) for seed in range(3)]
STIMULI = "contact,current_ua,duration_us,pulses,frequency_hz\n0,900,100,1,\n90,80.5,200,4,160\n"
TABLES = {
    "trials": (
        "contact,current_ua,duration_us,pulses,frequency_hz,seen,x_deg,y_deg,colour,session\n"
        "90,1250,100,1,80,1,1.5,-2.25,red,a\n90,80.5,200,4,160,0,,,,a\n0,300,25,17,40,1,-3,4,,b\n",
        lambda path: read_trials(path, Layout()).stimuli.values,
    ),
    "thresholds": (
        STIMULI.replace("current", "threshold"),
        lambda path: read_thresholds(path, ["contact"], []).stimuli,
    ),
    "cones": (
        "x_deg,y_deg,kind\n-10,0.5,L\n-10.02,0.5,S\n-10,0.52,M\n-10.02,0.52,L\n",
        lambda path: photopsia.read_mosaic(path).aperture_deg,
    ),
    "electrodes": (
        "electrode,x_um,y_um,diameter_um,z_um\na,0,0,50.5,0\nb,200,0,50.5,0\nc,0,100,20,5\n",
        lambda path: Design(electrodes=Electrodes(path)).window_deg,
    ),
    "curves": (
        "site,distance_um,current_ua,probability\nsoma,0,0.5,0.1\nsoma,0,1,0.4\nsoma,0,2,0.9\n",
        lambda path: Physiology(activation_curves=path).activation_curves.content["soma"].slope,
    ),
}
STUDY = """train = 20
test = 10
draws = 2
seed = 1
decoders = ["ridge", "bayes"]
[design]
size_deg = 0.5
selectivity = 0.9
noise = false
[[sweep]]
x_deg = [0, -10]
eye = ["left"]
[[sweep]]
array = ["2x2", "argus-i"]
"""


def outcomes(count, attempt):
    """The results of some seeded attempts, of which some must be refused and some not."""
    results = []
    for seed in range(count * ROUNDS):
        try:
            with suppress(InputError):
                results.append(attempt(Random(seed)))
        except BaseException as error:
            error.add_note(f"With seed {seed}.")
            raise
    assert 0 < len(results) < count * ROUNDS
    return results


def finite(values):
    return np.isfinite(np.asarray(values, dtype=float)).all()


@pytest.mark.parametrize("kind", TABLES)
def test_tables(tmp_path, kind):
    (text, read), path = TABLES[kind], tmp_path / "table.csv"

    def attempt(random):
        content = damage.of_text(text, random).encode(random.choice(["utf-8", "utf-16"]))
        path.write_bytes(damage.of_bytes(content, random) if random.random() < 0.2 else content)
        return finite(read(path))

    assert all(outcomes(50, attempt))


def test_workbooks(tmp_path):
    (text, read), path = TABLES["trials"], tmp_path / "table.xlsx"
    (tmp_path / "table.csv").write_text(text)
    pd.read_csv(tmp_path / "table.csv").to_excel(path, index=False)
    content = path.read_bytes()

    def attempt(random):
        spoil = damage.of_bytes if random.random() < 0.2 else damage.of_archive
        path.write_bytes(spoil(content, random))
        return finite(read(path))

    assert all(outcomes(60, attempt))


def test_study_files(tmp_path):
    def attempt(random):
        (tmp_path / "a.toml").write_text(damage.of_text(STUDY, random), "utf-8")
        plan = plan_study(tmp_path / "a.toml", None, {}, {"photos": PHOTOS}, 1, False)
        return finite(plan.cost(1).seconds) and json.dumps(plan.record, allow_nan=False)

    assert all(outcomes(150, attempt))


def test_models(tmp_path):
    earlier, trials = (photopsia.volunteer(trials=12, seed=seed).table for seed in (1, 2))
    thresholds = trials[:6].rename(columns={"current_ua": "threshold_ua"})
    fitted = quick_fit(
        trials[trials.contact.astype(str) == "0"],
        prior=quick_fit(earlier),
        thresholds=thresholds[thresholds.contact.astype(str) == "0"],
        targets=["x_deg", "y_deg", "brightness"],
        models="linear,gp",
    )
    files, stimuli = model_files(fitted.model), thresholds.assign(contact=0, current_ua=300)
    uses = (
        lambda model: photopsia.suggest(model, 2).table.current_ua,
        lambda model: photopsia.encode(model, letter="T", time_ms=500).percept,
        lambda model: photopsia.update(model, earlier[:3].assign(contact=0, patient="")).model.seed,
    )

    def attempt(random):
        description, arrays = json.loads(files["model.json"]), files["model.npz"]
        if random.random() < 0.5:
            description = damage.of_structure(description, random)
        else:
            spoil = random.choice([damage.of_arrays] * 4 + [damage.of_bytes, damage.of_archive])
            arrays = spoil(arrays, random)
            description["arrays_sha256"] = hashlib.sha256(arrays).hexdigest()
        (tmp_path / "model.json").write_text(json.dumps(description))
        (tmp_path / "model.npz").write_bytes(arrays)
        model = photopsia.load_model(tmp_path)
        predicted = photopsia.predict(model, stimuli, jobs=1, progress=False).columns
        numbers = [v for v in predicted.values() if getattr(v, "dtype", None) == np.float64]
        return finite(numbers) and finite(random.choice(uses)(model))

    assert all(outcomes(40, attempt))


def test_networks(tmp_path):
    eye = photopsia.Eye(Design().replace(size_deg=0.15, optics="foveal"))
    counts = np.outer(np.linspace(0, 1, 20), eye.gain)
    pictures = np.zeros((20, *eye.viewing.window.shape), np.uint8)
    content = network_bytes(photopsia.Mlp(eye, 1).fit(counts, pictures))

    def attempt(random):
        spoil = random.choice([damage.of_arrays, damage.of_bytes, damage.of_archive])
        (tmp_path / "a.npz").write_bytes(spoil(content, random))
        return photopsia.load_network(tmp_path / "a.npz", eye).predict(counts[0]).shape

    assert set(outcomes(30, attempt)) == {eye.viewing.window.shape}


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studied")
    options = {"sweeps": [{}], "size_deg": 0.2, "train": 10, "test": 2, "photos": PHOTOS}

    def run():
        return photopsia.study(checkpoint=folder, jobs=1, progress=False, **options)

    return folder, run, run()


def test_a_damaged_checkpoint_is_computed_again(studied):
    folder, run, first = studied
    (path,) = folder.glob("designs/*.npz")
    content = path.read_bytes()
    for seed in range(8 * ROUNDS):
        path.write_bytes(damage.of_bytes(content, Random(seed)))
        assert run().table.test_mse.tolist() == first.table.test_mse.tolist()


def test_a_damaged_record_is_continued_or_kept(studied):
    folder, _, first = studied
    content = folders.with_record({}, first.record)[folders.RECORD]

    def continues(text):
        (folder / folders.RECORD).write_text(text, "utf-8")
        return folders.holds_run(folder, first.record), checkpoints.continues(folder, first.record)

    texts = {content.decode(), "[" * 100_000}
    for random in map(Random, range(60 * ROUNDS)):
        texts.add(json.dumps(damage.of_structure(json.loads(content), random)))
        texts.add(damage.of_text(content.decode(), random))
    assert {(True, True), (False, False)} <= set(map(continues, texts))
