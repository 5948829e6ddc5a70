import os
import subprocess
import sys

import pytest

import photopsia


def unread(arguments, *closed, unbuffered=""):
    """Run a command whose `closed` streams are pipes with no reader, as after `| head -1`."""
    reader, writer = os.pipe()
    os.close(reader)
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE) | dict.fromkeys(closed, writer)
    with os.fdopen(writer, "wb"):
        return subprocess.run(
            [sys.executable, "-m", "photopsia", *map(str, arguments)],
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            **pipes,
        )


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_help_and_mistakes_keep_their_status(unbuffered):
    done = unread(["fit", "--help"], "stdout", unbuffered=unbuffered)
    assert (done.returncode, done.stderr) == (0, b"")
    assert unread(["fit", "--nonsense"], "stderr", unbuffered=unbuffered).returncode == 2


def test_a_fit_with_notes_is_saved_though_nobody_reads(tmp_path):
    trials = photopsia.volunteer(trials=20).table
    trials.loc[trials.x_deg.first_valid_index(), "x_deg"] = None
    trials.to_csv(tmp_path / "a.csv", index=False)
    quick = ["--models", "linear", "--folds", 2, "--repeats", 1, "--jobs", 1]
    done = unread(["fit", tmp_path / "a.csv", "-o", tmp_path / "out", *quick], "stdout", "stderr")
    assert done.returncode == 0
    assert "linear" in photopsia.load_model(tmp_path / "out").recommended.values()


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_workers_run_without_any_streams(tmp_path):
    photopsia.volunteer(trials=20).save(tmp_path / "a.csv")
    command = '"$0" -m photopsia fit a.csv -o out --folds 2 --repeats 1 --jobs 2 --models linear'
    subprocess.run(["sh", "-c", f"{command} >&- 2>&-", sys.executable], cwd=tmp_path, check=True)
    assert (tmp_path / "out/report.html").stat().st_size


def test_a_study_that_prints_as_it_goes_finishes_quietly(tmp_path):
    (tmp_path / "a.toml").write_text("train = 10\ntest = 10\n[design]\nsize_deg = 0.3")
    done = unread(["study", tmp_path / "a.toml", "-o", tmp_path / "out"], "stdout")
    assert (done.returncode, done.stderr) == (0, b"")
    assert (tmp_path / "out/report.html").stat().st_size
