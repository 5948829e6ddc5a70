"""Random slips and damage, for each kind of file. Every function takes a `random.Random`."""

import copy
import io
import re
import zipfile

import numpy as np

_NUMBERS = "0 -1 -0 0.5 2 1e-320 1e-30 1e29 1e308 1e999 nan inf 1,234 1.234 99999 1048576"
_WORDS = '\n \r \t ; , " \' \0 \\ . [ ] { } = # é µ ² \ufeff true [] {} "" "a.b" 2024-03-01 XFD'
_TOKENS = [*_NUMBERS.split(), *_WORDS.split(" "), "", "9" * 400, "9" * 5000, "[" * 2000]
_VALUES = [None, True, 0, -1, 0.5, 3, 1e-320, 1e308, 10**400, np.nan, np.inf, "", "gp", [], {}, [0]]


def of_bytes(content, random):
    at, length = random.randrange(len(content)), random.choice([1, 1, 2, 4, 40, len(content)])
    put = random.choice([b"", b"\xff" * min(length, 4), random.randbytes(min(length, 40))])
    return content[:at] + put + content[at + length :]


def of_text(text, random):
    """Words and numbers replaced, by odd ones or by others of the same text."""
    pieces = re.findall(r"[\w.-]+|\W", text) or [""]
    words = [at for at, piece in enumerate(pieces) if piece[-1:].isalnum()] or [0]
    for _ in range(random.randint(1, 2)):
        at = random.choice(words if random.random() < 0.8 else range(len(pieces)))
        pieces[at] = random.choice(random.choice([_TOKENS, _TOKENS, pieces]))
    return "".join(pieces)


def of_archive(content, random):
    """A sound zip file with one spoilt part."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        names = old.namelist()
        chosen = random.choice([name for name in names if "sheet" in name] * len(names) + names)
        for name in names:
            text = old.read(name).decode("latin-1")
            spoilt = of_text(text, random) if name == chosen else text
            new.writestr(name, spoilt.encode("latin-1", "ignore"))
    return file.getvalue()


def of_structure(value, random):
    """JSON with one part, at any depth, replaced or removed."""
    parent = whole = copy.deepcopy(value)
    while True:
        key = random.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (parent[key] and isinstance(parent[key], dict | list) and random.random() < 0.85):
            break
        parent = parent[key]
    if random.random() < 0.15:
        del parent[key]
    else:
        parent[key] = random.choice(_VALUES)
    return whole


def of_arrays(content, random):
    """A sound .npz file in which one array has other values, another shape or another type."""
    with np.load(io.BytesIO(content)) as file:
        arrays = dict(file)
    name = random.choice(list(arrays))
    old = arrays.pop(name)
    fills = [np.full(old.shape, fill) for fill in (np.nan, np.inf, 1e300, 0, -1, "a")]
    flat = np.atleast_1d(old)
    new = random.choice([*fills, flat[:0], flat[:1], flat[..., 1:], flat[0], flat[None], None])
    np.savez(spoilt := io.BytesIO(), **arrays, **({} if new is None else {name: new}))
    return spoilt.getvalue()
