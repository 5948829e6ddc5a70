import struct

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from photopsia import InputError, read_picture, see, study
from photopsia.common import errors
from tests.ffmpeg import encoded
from tests.scenes import dead_leaves

SCENE = dead_leaves(128, 0)[:96]
OTHER = Image.fromarray(255 - SCENE).convert("RGB")
# PQ's 8-bit level 102 is 32.4 cd/m², or 0.16 of reference white, which is sRGB's level 111.
PQ_LEVEL, PQ_SHOWN = 102, 111


def heic(path, grey, **options):
    pillow_heif.from_pillow(Image.fromarray(grey).convert("RGB")).save(path, quality=95, **options)
    return path


def test_an_iphones_heic_is_read_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = heic(tmp_path / "IMG.HEIC", np.rot90(SCENE), exif=exif.tobytes())
    assert np.abs(read_picture(path) - SCENE.astype(int)).mean() < 1
    path.write_bytes(path.read_bytes()[:-900])
    with pytest.raises(InputError, match="damaged"):
        read_picture(path)


def test_heic_names_its_extra_whatever_its_suffix(tmp_path, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda package: None)
    with pytest.raises(InputError, match=r'a\.jpg: a HEIC picture needs .* "\.\[heic\]"'):
        read_picture(heic(tmp_path / "a.jpg", SCENE))


def test_hdr_stills_are_read_by_their_colour_codes(tmp_path):
    flat, chunks = np.full((64, 64), PQ_LEVEL, np.uint8), PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([9, 16, 0, 1]))
    Image.fromarray(flat).save(tmp_path / "a.png", pnginfo=chunks)
    heic(tmp_path / "a.heic", flat, color_primaries=9, transfer_characteristics=16)
    tagged = "-vf format=yuv444p10le,setparams=color_primaries=bt2020:color_trc=smpte2084"
    encoded(tmp_path / "a.avif", [flat], f"{tagged} -c:v libaom-av1 -cpu-used 8 -crf 0")
    for path in tmp_path.iterdir():
        assert read_picture(path).mean() == pytest.approx(PQ_SHOWN, abs=2), path


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("a.tif", "only its first page is read."),
        ("a.gif", "only the first of its 2 frames is read."),
        ("a.avif", "only the first of its 2 frames is read."),
        ("a.heic", "only the main one of its 2 pictures is read."),
    ],
)
def test_further_pictures_are_named(tmp_path, name, note):
    pillow_heif.register_heif_opener()
    first, path = Image.fromarray(SCENE).convert("RGB"), tmp_path / name
    first.save(path)
    read_picture(path, notes := [])
    assert notes == []
    first.save(path, save_all=True, append_images=[OTHER])
    assert np.abs(read_picture(path, notes) - SCENE.astype(int)).mean() < 4
    assert notes == [f"{name}: {note}"]


def test_a_stereo_jpegs_other_view_is_named_but_not_a_gain_map(tmp_path):
    path = tmp_path / "a.jpg"
    OTHER.save(path, "MPO", save_all=True, append_images=[OTHER])
    read_picture(path, notes := [])
    assert notes == []
    with Image.open(path) as image:
        entry = image.mpinfo[0xB002][1]
    undefined, stereo = (
        struct.pack("<LLL", kind, entry["Size"], entry["DataOffset"]) for kind in (0, 0x020002)
    )
    path.write_bytes(path.read_bytes().replace(undefined, stereo))
    read_picture(path, notes)
    assert notes == ["a.jpg: only the first of its 2 views is read."]


def test_a_preview_never_stands_for_the_picture(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(SCENE[::4, ::4], subfiletype=1)
        file.write(SCENE)
    assert np.array_equal(read_picture(tmp_path / "a.tif"), SCENE)
    with tifffile.TiffWriter(tmp_path / "a.dng") as file:
        file.write(SCENE[::4, ::4], subfiletype=1, subifds=1)
        file.write(SCENE)
    with pytest.raises(InputError, match="only a preview"):
        read_picture(tmp_path / "a.dng")


def test_a_folder_takes_every_format_and_results_name_what_is_left_out(tmp_path):
    heic(tmp_path / "a.HEIC", SCENE)
    OTHER.save(tmp_path / "b.tif", save_all=True, append_images=[OTHER])
    Image.fromarray(dead_leaves(96, 1)).save(tmp_path / "c.avif")
    (tmp_path / "d.jpg").write_bytes(b"")
    small = {"photos": tmp_path, "size_deg": 0.3, "progress": False}
    note = "b.tif: only its first page is read."
    result = study(sweeps=[{"pupil_mm": [3]}], decoders="bayes", train=10, test=10, **small)
    photos = result.findings.photos
    assert sorted(photos.train + photos.test) == ["a.HEIC", "b.tif", "c.avif"]
    assert note in result.files()["report.html"].decode()
    own, skipped = see(tmp_path / "b.tif", **small).notes
    assert own == note
    assert skipped.startswith("d.jpg is left out: the file is empty")
