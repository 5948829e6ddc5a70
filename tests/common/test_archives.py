import zipfile

import numpy as np
import pytest

from photopsia import InputError
from photopsia.common.files.archives import read_arrays


def test_arrays_that_unpack_beyond_the_limit_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("a.npy", "")
        archive.getinfo("a.npy").file_size = 2000 * 10**6 + 1
    with pytest.raises(InputError, match="unpacks to more than the limit of 2,000 MB"):
        read_arrays(tmp_path / "a.npz")


def test_a_damaged_header_does_not_pass_for_a_shorter_array(tmp_path):
    np.savez(path := tmp_path / "a.npz", a=np.zeros(9000))
    assert read_arrays(path)["a"].shape == (9000,)
    path.write_bytes(path.read_bytes().replace(b"(9000,)", b"(1000,)"))
    with pytest.raises(ValueError, match="longer than its header says"):
        read_arrays(path)
