"""Time and memory for ten times the area, frames or designs."""

import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np

import photopsia
from benchmarks.commands import measure
from benchmarks.measuring import print_table
from photopsia.app.seeing.files.videos import write_mp4


def run(options):
    picture = photopsia.built_in_photos()[0]
    with tempfile.TemporaryDirectory() as scratch:
        folder, rows = Path(scratch), []

        def area(times):
            sides = (
                "--size-deg",
                40 * (times / 10) ** 0.5,
                "--size-y-deg",
                30 * (times / 10) ** 0.5,
            )
            return ["see", picture, "--x-deg", 0, *sides]

        def frames(times, shape=(720, 1280)):
            scene = np.tile(photopsia.read_picture(picture), (3, 4))[: shape[0], : shape[1]]
            step = Fraction(1, 30)
            with (folder / "clip.mp4").open("wb") as file:
                write_mp4(
                    file, ((n * step, step, np.roll(scene, n, 1)) for n in range(300 * times))
                )
            return ["see", "clip.mp4"]

        def designs(times):
            sweep = f"[[sweep]]\npupil_mm = {np.linspace(2, 5, 10 * times).tolist()}"
            (folder / "many.toml").write_text(f"train = 100\ntest = 100\n{sweep}")
            return ["study", "many.toml", "--photos", options.photos.resolve()]

        for name, command in {
            "area, to 40° × 30°": area,
            "frames of 1280 × 720, to 3,000": frames,
            "designs, to 100": designs,
        }.items():
            small, large = (
                measure([*command(times), "-o", f"{len(rows)}-{times}"], folder)
                for times in (1, 10)
            )
            rows.append((name, *(f"{a} → {b}" for a, b in zip(small, large, strict=True))))
    print_table("Ten times as much", ("of", "seconds", "peak MB"), rows)
