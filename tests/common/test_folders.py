import errno
import itertools
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from photopsia import InputError
from photopsia.common.files import folders

RECORD = folders.run_record("see", {"seed": 0, "keys": ("a",)}, {})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_earlier_results_are_replaced_only_by_force(tmp_path):
    folders.write_results(tmp_path, {"a": b"1"}, RECORD, force=False)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        folders.write_results(tmp_path, {"b": b"2"}, RECORD, force=False)
    folders.write_results(tmp_path, {"a": b"2"}, RECORD, force=True)
    found = contents(tmp_path)
    assert json.loads(found.pop("run.json"))["format"] == 1
    assert found == {"a": b"2", "notes.txt": b"mine"}


def test_force_takes_away_what_the_replaced_run_wrote_except_a_network(tmp_path):
    folders.write_results(tmp_path, {"a": b"1", "network.npz": b"1"}, RECORD, force=False)
    folders.write_results(tmp_path, {"b": b"2"}, RECORD, force=True)
    folders.write_results(tmp_path, {"c": b"3"}, RECORD | {"command": "fit"}, force=True)
    assert set(contents(tmp_path)) == {"b", "c", "network.npz", "run.json"}


def test_force_replaces_only_what_a_run_recorded(tmp_path):
    folders.write_results(tmp_path, {"a": b"1"}, RECORD, force=False)
    folders.write_results(tmp_path, {"b": b"2"}, RECORD | {"command": "fit"}, force=True)
    (tmp_path / "c").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="c already exists, and no earlier run there recorded it"):
        folders.write_results(tmp_path, {"a": b"3", "c": b"3"}, RECORD, force=True)
    assert contents(tmp_path) == before
    folders.write_results(tmp_path, {"a": b"3"}, RECORD, force=True)
    assert contents(tmp_path)["a"] == b"3"


@pytest.mark.parametrize("stop", [PermissionError(errno.EACCES, "In use"), KeyboardInterrupt()])
def test_a_failure_at_any_move_leaves_all_the_old_and_no_moment_mixes_runs(tmp_path, stop):
    folders.write_results(tmp_path, dict.fromkeys("abc", b"old"), RECORD, force=False)
    before, moves = contents(tmp_path), []

    def move(file, target):
        listed = json.loads((tmp_path / "run.json").read_text())["files"]
        there = {p.read_bytes() for p in tmp_path.glob("?")}
        assert there <= {b"new" if "d" in listed else b"old"}
        moves.append(target)
        if len(moves) == failing:
            raise stop
        os.replace(file, target)

    for failing in itertools.count(1):  # noqa: B007
        moves.clear()
        with pytest.MonkeyPatch.context() as patch, suppress(InputError, KeyboardInterrupt):
            patch.setattr(Path, "replace", move)
            folders.write_results(tmp_path, dict.fromkeys("abd", b"new"), RECORD, force=True)
            break
        assert contents(tmp_path) == before
    assert failing > 7
    assert contents(tmp_path).keys() == {*"abd", "run.json"}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_results_are_written_with_the_folders_usual_permissions(tmp_path):
    (tmp_path / "usual").mkdir()
    (tmp_path / "usual/file").touch()
    modes = []

    def write(file):
        modes.append(Path(file.name).parent.stat().st_mode)

    folders.write_results(tmp_path, {"a": write}, RECORD, force=False)
    assert modes == [(tmp_path / "usual").stat().st_mode]
    assert (tmp_path / "a").stat().st_mode == (tmp_path / "usual/file").stat().st_mode


def test_a_users_file_of_the_same_name_is_kept(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match=r"report\.html already exists"):
        folders.check_writable(tmp_path, ["report.html"], force=False)
    with pytest.raises(InputError, match="is a file"):
        folders.check_writable(tmp_path / "report.html" / "below", [], force=True)


def test_a_disk_that_fills_leaves_earlier_results_whole(tmp_path, monkeypatch):
    folders.write_results(tmp_path, {"a": b"old", "b": b"old"}, RECORD, force=False)
    before, written = contents(tmp_path), []

    def full_after_one_file(descriptor):
        if written:
            raise OSError(errno.ENOSPC, "No space left on device")
        written.append(descriptor)

    monkeypatch.setattr(os, "fsync", full_after_one_file)
    with pytest.raises(InputError, match="No space left"):
        folders.write_results(tmp_path, {"a": b"new", "b": b"new"}, RECORD, force=True)
    assert contents(tmp_path) == before


def test_a_full_disk_is_known_before_the_work(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
    with pytest.raises(InputError, match="disk is full"):
        folders.check_writable(tmp_path / "new", ["a"], force=False)


def test_a_folder_holds_a_run_only_if_it_is_the_same_and_whole(tmp_path):
    folders.write_results(tmp_path, {"a": b"1"}, RECORD, force=False)
    assert folders.holds_run(tmp_path, RECORD)
    assert not folders.holds_run(tmp_path, RECORD | {"photopsia": "0.0"})
    (tmp_path / "a").unlink()
    assert not folders.holds_run(tmp_path, RECORD)
