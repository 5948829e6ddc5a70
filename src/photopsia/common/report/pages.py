"""Self-contained HTML pages. All text is escaped, and pictures are embedded."""

import base64
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from photopsia import __version__
from photopsia.common.arrays import Grey
from photopsia.common.files.pictures import png_bytes
from photopsia.common.report import wording


def data_url(picture: bytes | Grey) -> str:
    """A PNG file, or grey levels, as the source of an image."""
    content = picture if isinstance(picture, bytes) else png_bytes(picture)
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"


def render(package: str, template: str, **values: Any) -> bytes:
    """One of a package's templates, as a UTF-8 file."""
    page = _environment(package).get_template(template).render(version=__version__, **values)
    # A file's name need not be valid Unicode.
    return page.encode(errors="replace")


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (package, __package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "data_url": data_url,
        "number": wording.number,
        "figures": wording.figures,
    }
    return environment
