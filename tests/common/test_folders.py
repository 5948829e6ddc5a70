import errno
import json
import os
import shutil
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
