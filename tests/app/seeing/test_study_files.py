import pytest

from photopsia import InputError
from photopsia.app.seeing.files.study_files import read_study


def read(folder, text, encoding="utf-8"):
    (folder / "a.TOML").write_text(text, encoding, newline="\r\n")
    return read_study(folder / "a.TOML", "right")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_means_the_same_anywhere(tmp_path, encoding):
    study = read(tmp_path, "photos = 'März\\new'\n[Design]\nX-deg = -5\n", encoding)
    assert study == {"photos": tmp_path / "März" / "new", "design": {"x_deg": -5}, "sweep": []}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("photos = “a”", "curly quotes"),
        ("train =\u00a010", "no-break"),
        (r'photos = "C:\Users\me"', "single quotes"),
        (r'photos = "data\new"', "control character.* single quotes"),
        ("train = " + "[" * 5000, "nested too deeply"),
        ("train = " + "9" * 5000, "not valid TOML"),
        ("[[sweep]]\nx_deg = [0, 1]\n" * 501, "1,002 designs; the limit is 1,000"),
        ("#" * (10**6 + 1), "limit of 1 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_told_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
