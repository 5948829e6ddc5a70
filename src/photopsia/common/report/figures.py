"""What all figures share. Pyplot's global state is never touched."""

import io
import warnings

from matplotlib.figure import Figure


def png(figure: Figure, dpi: int = 120) -> bytes:
    """A figure as a PNG file."""
    file = io.BytesIO()
    # Figures with fixed margins skip the second drawing that fitting the edges takes.
    fitted = "tight" if figure.get_layout_engine() else None
    with warnings.catch_warnings():
        # A label in a script that the font lacks is drawn as boxes, and stands whole in the tables.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(file, format="png", dpi=dpi, bbox_inches=fitted)
    return file.getvalue()


def plain(text: str) -> str:
    """A user's text as a short label."""
    return escaped(text if len(text) <= 40 else f"{text[:39]}…")


def escaped(text: str) -> str:
    """Text in which a dollar sign starts no formula."""
    return text.replace("$", r"\$")
