import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from photopsia import InputError, read_picture
from tests.ffmpeg import encoded

LEVELS = np.array([[0, 1, 60, 230]], np.uint8)
DARK = np.array([[0, 0, 0, 1]], np.uint8)


def scaled(levels, white, kind=np.uint16):
    return np.rint(levels * (white / 255)).astype(kind)


@pytest.mark.parametrize("levels", [LEVELS, DARK])
@pytest.mark.parametrize("white", [1023, 4095, 65535])
def test_netpbm_is_scaled_by_its_header(tmp_path, levels, white):
    values = np.minimum(scaled(levels, white), 250) if levels is DARK else scaled(levels, white)
    (tmp_path / "a.pgm").write_bytes(b"P5 4 1 %d " % white + values.astype(">u2").tobytes())
    assert np.array_equal(read_picture(tmp_path / "a.pgm"), levels)


def test_a_packed_12_bit_tiff(tmp_path):
    pixels = bytes.fromhex("".join(f"{value:03x}" for value in scaled(LEVELS, 4095)[0]))
    tags = {256: 4, 257: 1, 258: 12, 259: 1, 262: 1, 273: 8, 277: 1, 278: 1, 279: 6}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    content = b"II*\0" + struct.pack("<I6sH", 14, pixels, len(tags)) + entries + bytes(4)
    (tmp_path / "a.tif").write_bytes(content)
    assert np.array_equal(read_picture(tmp_path / "a.tif"), LEVELS)


def test_a_12_bit_jpeg_2000(tmp_path):
    path = encoded(
        tmp_path / "a.jp2", [LEVELS.repeat(8, 0)], "-pix_fmt gray12le -pred 1 -c:v jpeg2000"
    )
    assert np.abs(read_picture(path) - LEVELS.astype(int)).max() <= 1


@pytest.mark.parametrize(
    ("values", "tags", "levels"),
    [
        (scaled(LEVELS, 4095), [(281, "H", 1, 4095)], LEVELS),
        (scaled(LEVELS, 65535), [(281, "H", 1, 230 * 257)], LEVELS),
        (scaled(LEVELS, 65535), [(281, "H", 1, 255)], LEVELS),
        (scaled(LEVELS, 32767, np.int16), [], LEVELS),
        (scaled(DARK, 32767, np.int16), [], DARK),
        (scaled(LEVELS, 2**32 - 1, np.uint32), [], LEVELS),
        (
            scaled(LEVELS, 2000, np.int16) - 1000,
            [(340, "h", 1, -1000), (341, "h", 1, 1000)],
            LEVELS,
        ),
        (scaled(DARK, 65535, np.int32) // 2 + DARK, [(341, "i", 1, 65535)], DARK),
        (LEVELS.astype(np.float32), [(340, "f", 1, 0), (341, "f", 1, 255)], LEVELS),
        (LEVELS / np.float32(255), [(341, "f", 1, 230 / 255)], LEVELS),
    ],
)
def test_a_tiff_is_scaled_by_its_stated_range_not_by_its_pixels(tmp_path, values, tags, levels):
    tifffile.imwrite(tmp_path / "a.tif", values, extratags=tags)
    assert np.array_equal(read_picture(tmp_path / "a.tif"), levels)


def test_an_assumed_range_is_named(tmp_path):
    Image.fromarray(LEVELS.astype(np.int32)).save(tmp_path / "a.tif")
    read_picture(tmp_path / "a.tif", notes := [])
    assert ["a.tif: its 32-bit integers state no range" in note for note in notes] == [True]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.dstack([scaled(LEVELS, 4095)] * 3), "uses 12 of its 16 bits"),
        (-scaled(LEVELS, 4095, np.int16), "run from -3694 to 0"),
    ],
)
def test_a_range_that_cannot_be_shown_is_refused(tmp_path, values, message):
    tifffile.imwrite(tmp_path / "a.tif", values, extratags=[(281, "H", 1, 4095)])
    with pytest.raises(InputError, match=message):
        read_picture(tmp_path / "a.tif")
