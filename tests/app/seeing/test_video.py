import json
from fractions import Fraction

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageSequence

from photopsia import InputError, see
from photopsia.app.seeing.files import videos
from photopsia.cli import main
from photopsia.common import errors
from tests.scenes import dead_leaves

SMALL = {"size_deg": 1, "progress": False}
TIMES_MS = [0, 40, 80, 200, 233, 300]


def moving_spot(count=6):
    frames = np.full((count, 64, 96), 40, np.uint8)
    for number, frame in enumerate(frames):
        frame[8:20, 20 + 8 * (number % 6) : 32 + 8 * (number % 6)] = 250
    return frames


def write_video(path, frames, times_ms, rotation=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", time_base=Fraction(1, 1000), options={"crf": "5"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape
        stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for grey, time in zip(frames, times_ms, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(grey), "gray")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_gif(path, frames, durations):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, duration=durations)
    return path


@pytest.mark.parametrize("name", ["a.mp4", "B.MKV"])
def test_a_video_keeps_its_timing_and_shows_both(tmp_path, name):
    result = see(write_video(tmp_path / name, moving_spot(), TIMES_MS), **SMALL)
    out = result.save(tmp_path / "out")
    with av.open(str(out / "percept.mp4")) as container:
        written = [
            (frame.time, frame.to_ndarray(format="gray")) for frame in container.decode(video=0)
        ]
    assert [1000 * time for time, _ in written] == pytest.approx(TIMES_MS, abs=0.1)
    for (_, both), seen, original in zip(written, result.frames(), moving_spot(), strict=True):
        assert np.abs(seen.target - see(original, **SMALL).target.astype(float)).mean() < 2
        assert np.abs(both[3::6, 3:198:6] - seen.target.astype(float)).mean() < 2
        assert np.abs(both[3::6, 205::6] - seen.percept.astype(float)).mean() < 2
    table = pd.read_csv(out / "frames.csv")
    assert json.loads((out / "scores.json").read_text())["mse"] == pytest.approx(table.mse.mean())


def test_a_phones_rotation_is_applied(tmp_path):
    frames = np.rot90(moving_spot(), -1, axes=(1, 2))
    first = next(
        see(write_video(tmp_path / "a.mp4", frames, TIMES_MS, rotation=90), **SMALL).frames()
    )
    assert np.abs(first.target - see(moving_spot()[0], **SMALL).target.astype(float)).mean() < 2


@pytest.mark.parametrize(
    "settings",
    [
        {"size_deg": 1, "selectivity": 0.9, "brain": "adapted", "fixations": 2},
        {"size_deg": 1, "signal": "ganglion"},
        {"array": "4x4", "pitch_um": 60, "y_deg": 3},
    ],
    ids=str,
)
def test_a_gif_needs_no_extra_and_starts_like_a_still(tmp_path, monkeypatch, settings):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    frames, durations = [dead_leaves(48, seed) for seed in range(3)], [30, 250, 70]
    result = see(write_gif(tmp_path / "a.gif", frames, durations), **settings)
    with Image.open(result.save(tmp_path / "out") / "percept.gif") as written:
        assert [frame.info["duration"] for frame in ImageSequence.Iterator(written)] == durations
        written.seek(0)
        corner = np.asarray(written.convert("L"))[0, [0, -1]]
    first, still = next(result.frames()), see(frames[0], **settings)
    assert corner.tolist() == [first.target[0, 0], first.percept[0, -1]]
    assert first.mse == pytest.approx(still.scores["mse"], rel=1e-3)
    with pytest.raises(InputError, match=r"\[video\]"):
        see(tmp_path / "a.mp4")


def test_frames_are_read_only_as_they_are_needed(tmp_path, monkeypatch):
    result = see(
        write_video(tmp_path / "a.mp4", moving_spot(300), range(0, 3000, 10)), jobs=1, **SMALL
    )
    read, frames = [], videos.Video.frames
    monkeypatch.setattr(
        videos.Video, "frames", lambda *given: (read.append(1) or f for f in frames(*given))
    )
    stream = result.frames()
    next(stream)
    assert len(read) < 60
    assert sum(1 for _ in stream) == 299


def test_bad_videos_get_a_message_and_replace_nothing(tmp_path, capsys):
    good = write_video(tmp_path / "good.mp4", moving_spot(), TIMES_MS)
    command = ["-o", str(tmp_path / "out"), "--size-deg", "0.5", "--force"]
    assert main(["see", str(good), *command]) == 0
    before = (tmp_path / "out/percept.mp4").read_bytes()
    bad = {
        "empty": b"",
        "cut": good.read_bytes()[:900],
        "playlist": b"ffconcat version 1.0\nfile good.mp4\n",
    }
    for name, content in bad.items():
        (tmp_path / f"{name}.mp4").write_bytes(content)
        assert main(["see", str(tmp_path / f"{name}.mp4"), *command]) == 2
        assert f"{name}.mp4: " in capsys.readouterr().err
    whole = write_video(
        tmp_path / "a.mkv", [dead_leaves(64, n) for n in range(40)], range(0, 4000, 100)
    ).read_bytes()
    (tmp_path / "a.mkv").write_bytes(whole[: len(whole) // 2])
    assert main(["see", str(tmp_path / "a.mkv"), *command]) == 2
    assert "cut short" in capsys.readouterr().err
    assert (tmp_path / "out/percept.mp4").read_bytes() == before
    assert main(["see", str(good), *command, "--size-deg", "12", "--size-y-deg", "0.13"]) == 0
