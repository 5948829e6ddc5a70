"""Where a picture lies on the display."""

import numpy as np

from photopsia.app.design import Design
from photopsia.common.arrays import Grey
from photopsia.common.errors import in_range
from photopsia.common.files.pictures import resized
from photopsia.core.window import centred
from photopsia.evaluation.patches import cut

PHOTO_RANGE_DEG = (0.05, 170.0)


class Framing:
    """Pictures of one shape just cover the window, unless `photo_deg` gives their width."""

    def __init__(self, shape: tuple[int, ...], design: Design, photo_deg: float | None) -> None:
        self._shape, self._design = shape, design
        self.photo_deg: float | None
        if photo_deg is None:
            self.photo_deg, self.zoom = None, float(max(np.divide(design.window_shape, shape)))
        else:
            self.photo_deg = in_range("photo_deg", photo_deg, *PHOTO_RANGE_DEG)
            self.zoom = design.window.pixels_across(self.photo_deg) / shape[1]
        self._whole = np.maximum(np.rint(np.array(shape) * self.zoom), 1).astype(int)

    def frame(self, grey: Grey) -> Grey:
        """The design's frame, from the picture at any resolution."""
        side, whole = self._design.frame_px, self._whole
        # Only the part inside the frame is resampled, however large the whole would be.
        start = np.maximum(whole // 2 - side // 2, 0)
        stop = np.minimum(whole // 2 - side // 2 + side, whole)
        (top, left), (bottom, right) = (corner * grey.shape / whole for corner in (start, stop))
        rows, columns = (stop - start).tolist()
        part = resized(grey, (rows, columns), (left, top, right, bottom))
        return centred(cut(part, (whole // 2 - start).tolist(), side), self._design.frame_shape)

    def __str__(self) -> str:
        (height, width), design = self._shape, self._design
        sides = map(design.window.degrees_across, design.window_shape[::-1])
        size = " × ".join(dict.fromkeys(f"{side:.3g}°" for side in sides))
        text = (
            f"The {width:,} × {height:,} picture is shown "
            f"{design.window.degrees_across(self._whole[1]):.3g}° wide, at {self.zoom:.3g} "
            f"display pixels for each of its own. The window is its middle {size}, "
            f"{design.window_shape[1]} pixels across."
        )
        if (self._whole < design.window_shape).any():
            text += " The picture is smaller than that, so it is mirrored to fill the window."
        return text
