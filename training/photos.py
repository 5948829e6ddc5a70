"""python -m training.photos PACKAGES FOLDER: collects the free photos listed in `photos.csv`.

PACKAGES holds the unpacked Debian packages that docs/decoders.md names.
"""

import argparse
import csv
import io
import struct
from functools import cache
from pathlib import Path

from PIL import Image

from photopsia import read_picture

LIST = Path(__file__).with_name("photos.csv")
_MAX_SHORT_SIDE = 768


def collect(packages, folder):
    """Writes each photo in grey, to the subfolder `train` or `validation`."""
    with LIST.open(encoding="utf-8") as file:
        for number, row in enumerate(csv.DictReader(file)):
            path = folder / row["use"] / f"{number:03}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            source, _, member = row["file"].partition("#")
            source = packages / "usr/share" / source
            photo = Image.open(io.BytesIO(_members(source)[member]) if member else source)
            shrink = min(1, _MAX_SHORT_SIDE / min(photo.size))
            size = [round(shrink * side) for side in photo.size]
            white = Image.new("RGBA", photo.size, "white")
            grey = Image.alpha_composite(white, photo.convert("RGBA")).convert("L")
            grey.resize(size, Image.Resampling.LANCZOS).save(path)


def read_photos(folder):
    return [Image.fromarray(read_picture(path)) for path in sorted(folder.glob("*.png"))]


@cache
def _members(path):
    """The files in a Qt resource archive, by the end of their path, from `resource/` on."""
    archive = path.read_bytes()
    version, tree, contents, names = struct.unpack_from(">4I", archive, 4)

    def walk(node, parent):
        entry = tree + node * (22 if version > 1 else 14)
        at, flags, count, start = struct.unpack_from(">IHII", archive, entry)
        (length,) = struct.unpack_from(">H", archive, names + at)
        name = f"{parent}/{archive[names + at + 6 :][: 2 * length].decode('utf-16-be')}"
        if flags & 2:  # A folder.
            for child in range(start, start + count):
                yield from walk(child, name)
        else:
            (size,) = struct.unpack_from(">I", archive, contents + start)
            yield name.partition("resource/")[2], archive[contents + start + 4 :][:size]

    return dict(walk(0, ""))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m training.photos", description=__doc__)
    parser.add_argument("packages", type=Path)
    parser.add_argument("folder", type=Path)
    collect(**vars(parser.parse_args()))
