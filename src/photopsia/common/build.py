"""Which photopsia this is."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def code_digest() -> str:
    """Of the source and the weights, so that two builds with one version number still differ."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for file in sorted(p for p in package.rglob("*") if p.suffix in (".py", ".npz")):
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
