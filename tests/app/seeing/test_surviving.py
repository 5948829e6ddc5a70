import errno
import os
import shutil
import signal
from pathlib import Path
from threading import Thread

import pandas as pd
import pytest
from PIL import Image

from photopsia import Eye, InputError, fit, see, study, volunteer
from photopsia.app.assembly.assembler import Assembler
from photopsia.app.studies import running
from photopsia.cli import main
from photopsia.common import cluster as clusters
from photopsia.common import memory
from photopsia.common.files import folders
from photopsia.common.files.pictures import Picture
from tests.processes import cluster, start, wait_for
from tests.scenes import dead_leaves

pytestmark = pytest.mark.usefixtures("undrawn")

PLACES = [-3, -5, -7, -9, -11, -13]
OPTIONS = {"train": 60, "test": 40, "size_deg": 0.6, "decoders": "bayes,ridge"}


def scores(table):
    return table.drop(columns="seconds")


def command(folder, photos, places=PLACES):
    text = "train = 60\ntest = 40\ndecoders = ['bayes', 'ridge']\n[design]\nsize_deg = 0.6\n"
    (folder / "a.toml").write_text(f"{text}[[sweep]]\nx_deg = {places}")
    return ["study", str(folder / "a.toml"), "--photos", str(photos), "-o", str(folder / "out")]


def assert_same(table, expected):
    pd.testing.assert_frame_equal(scores(table), scores(expected), check_dtype=False, rtol=1e-4)


def stored(folder):
    return list(folder.glob("designs/*.npz"))


def break_the_eye_at(x_deg, monkeypatch):
    respond = Eye.respond

    def faulty(eye, *given):
        if eye.window.centre_deg[0] == x_deg:
            raise ZeroDivisionError
        return respond(eye, *given)

    monkeypatch.setattr(Eye, "respond", faulty)


@pytest.fixture(scope="module")
def expected(photo_folder):
    return study(photos=photo_folder, sweeps=[{"x_deg": PLACES}], jobs=1, **OPTIONS).table


@pytest.fixture
def computed(monkeypatch):
    """The x of each design that is simulated, in turn."""
    places, pathway = [], Assembler.pathway

    def recorded(assembler, design, *rest):
        places.append(design.implant.x_deg)
        return pathway(assembler, design, *rest)

    monkeypatch.setattr(Assembler, "pathway", recorded)
    return places


def test_a_longer_sweep_computes_only_what_is_new(
    tmp_path, photo_folder, expected, computed, capsys
):
    assert main(command(tmp_path, photo_folder, PLACES[1:4])) == 0
    assert "Estimated cost" in capsys.readouterr().out
    stored(tmp_path / "out")[0].write_bytes(b"damaged")
    assert main(command(tmp_path, photo_folder)) == 0
    assert len(computed) == 3 + 3 + 1
    assert_same(pd.read_csv(tmp_path / "out/results.csv"), expected)
    assert main(command(tmp_path, photo_folder, PLACES[:2])) == 2
    assert "--force" in capsys.readouterr().err


def test_nothing_stale_is_reused(tmp_path, photo_folder, computed, monkeypatch):
    photos = shutil.copytree(photo_folder, tmp_path / "photos")

    def runs(**changes):
        computed.clear()
        options = OPTIONS | {"decoders": "bayes", "sweeps": [{"x_deg": -9}]} | changes
        study(photos=photos, checkpoint=tmp_path / "out", **options)
        return -9 in computed

    assert runs()
    assert not runs()
    assert not runs(sweeps=[{"x_deg": -9}, {"x_deg": -8, "size_deg": 1}])
    # A window this wide moves every centre.
    assert runs(sweeps=[{"x_deg": -9}, {"x_deg": -30, "size_deg": 3}])
    assert all(runs(**change) for change in ({"seed": 1}, {"test": 41}, {"pupil_mm": 4}))
    Image.fromarray(dead_leaves(160, 999)).save(photos / "07.png")
    assert runs()
    monkeypatch.setattr(folders, "__version__", "9.9")
    assert runs()
    monkeypatch.setattr(folders, "code_digest", lambda: "other")
    assert runs()


def test_a_killed_run_resumes_and_a_second_is_kept_out(
    tmp_path, photo_folder, expected, computed, capsys
):
    arguments = command(tmp_path, photo_folder)
    with start("photopsia", *arguments) as first:
        wait_for(lambda: stored(tmp_path / "out"))
        first.send_signal(signal.SIGSTOP)
        assert main(arguments) == 2
        assert "Another run is writing" in capsys.readouterr().err
        first.kill()
    kept = len(stored(tmp_path / "out"))
    assert main(arguments) == 0
    assert len(computed) == len(PLACES) - kept
    assert_same(pd.read_csv(tmp_path / "out/results.csv"), expected)


@pytest.mark.parametrize(
    "stop", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()], ids=repr
)
def test_a_full_disk_or_ctrl_c_loses_no_finished_design(
    tmp_path, photo_folder, computed, monkeypatch, stop
):
    def write(descriptor):
        if len(computed) == 2:
            raise stop

    arguments = command(tmp_path, photo_folder, PLACES[:3])
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", write)
        assert main(arguments) in (2, 130)
    assert main(arguments) == 0
    assert computed == [-3, -5, -5, -7]


def test_a_stop_between_the_report_and_its_record_resumes(tmp_path, photo_folder, monkeypatch):
    def move(file, target):
        if target.name == "run.json":
            raise KeyboardInterrupt
        os.replace(file, target)

    arguments = command(tmp_path, photo_folder, PLACES[:1])
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", move)
        assert main(arguments) == 130
    assert main(arguments) == 0
    (tmp_path / "out/run.json").unlink()
    assert main(arguments) == 2


def test_extending_never_changes_or_drops_earlier_rows(tmp_path, photo_folder, monkeypatch):
    assert main(command(tmp_path, photo_folder, [-9])) == 0
    before = (tmp_path / "out/results.csv").read_bytes()
    for sizes in ([0.6, 3], [0.6, 0.3]):
        assert main(command(tmp_path, photo_folder, f"[-9]\nsize_deg = {sizes}")) == 2
    break_the_eye_at(-9, monkeypatch)
    assert (
        main([*command(tmp_path, photo_folder, [-9, -5]), "--decoders", "bayes,ridge,learned"]) == 2
    )
    monkeypatch.setattr(folders, "code_digest", lambda: "other")
    assert main(command(tmp_path, photo_folder, [-9])) == 2
    assert (tmp_path / "out/results.csv").read_bytes() == before


def test_failed_designs_are_told_and_tried_again(tmp_path, photo_folder, monkeypatch, capsys):
    arguments = command(tmp_path, photo_folder, [-3, -5, 15.5])
    with monkeypatch.context() as patch:
        break_the_eye_at(-3, patch)
        assert main(arguments) == 1
    printed = capsys.readouterr().out
    assert "ZeroDivisionError" in printed
    assert "blind spot" in (tmp_path / "out/report.html").read_text()
    assert set(pd.read_csv(tmp_path / "out/results.csv").x_deg) == {-5}
    assert main(arguments) == 1
    assert set(pd.read_csv(tmp_path / "out/results.csv").x_deg) == {-3, -5}


def test_what_cannot_fit_is_refused_before_it_is_made(monkeypatch, camera):
    monkeypatch.setattr(memory, "limit_bytes", lambda: 2**30)
    monkeypatch.setattr(Picture, "read", lambda *_: pytest.fail("A photo was decoded."))
    with pytest.raises(InputError, match=r"needs about 2\.\d GiB.*Lower size_deg"):
        see(camera, x_deg=0, size_deg=40, size_y_deg=30)
    with pytest.raises(InputError, match="number of electrodes"):
        see(camera, array="32x64", pitch_um=30, dpi=300)
    with pytest.raises(InputError, match="train in a study"):
        study(decoders="ridge", train=50_000)


def test_a_cluster_gives_the_same_even_if_it_loses_a_worker(
    tmp_path, photo_folder, expected, monkeypatch
):
    photos = shutil.copytree(photo_folder, tmp_path / "photos")
    run = running.run_designs

    def without_files(*given):
        shutil.rmtree(photos)
        return run(*given)

    monkeypatch.setattr("photopsia.app.seeing.workflows.study_plans.run_designs", without_files)
    with cluster(tmp_path) as (address, workers):
        loss = Thread(
            target=lambda: wait_for(lambda: stored(tmp_path / "out")) or workers[0].kill()
        )
        loss.start()
        options = {"scheduler": address, "checkpoint": tmp_path / "out", **OPTIONS}
        assert_same(study(photos=photos, sweeps=[{"x_deg": PLACES}], **options).table, expected)
        loss.join()

        trials, quick = (
            volunteer(trials=30),
            {"models": "linear,gp", "repeats": 1, "targets": "x_deg,y_deg"},
        )
        there, here = (
            fit(trials, **quick, **where).errors for where in ({"scheduler": address}, {"jobs": 1})
        )
        pd.testing.assert_frame_equal(there, here)
        monkeypatch.setattr(clusters, "code_digest", lambda: "other")
        with pytest.raises(InputError, match="another photopsia"):
            fit(trials, scheduler=address, **quick)
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.2)
    for wrong in (address, "tcp://127.0.0.1:abc", "foo://127.0.0.1:1"):
        with pytest.raises(InputError, match="No Dask scheduler"):
            fit(trials, scheduler=wrong)
