"""A new tissue, shown through `see`: Gaussian blobs that fade. Its constants are assumed."""

from dataclasses import dataclass

import numpy as np

import photopsia


@dataclass(frozen=True)
class FadingBlobs:
    sigma_deg: float = 0.7
    white_nc: float = 100  # The charge in one frame that looks white at first.
    fading_ms: float = 1000

    def start(self, device, random):
        x, y = device.window.x_deg, device.window.y_deg[:, None]
        squared = (x - device.x_deg[:, None, None]) ** 2 + (y - device.y_deg[:, None, None]) ** 2
        blobs = np.exp(-squared / (2 * self.sigma_deg**2))  # (electrodes, rows, columns)
        return blobs, device.frame_ms, np.zeros(len(device))

    def respond(self, stimulus, state):
        blobs, frame_ms, adaptation = state
        charge_nc = stimulus.charge_nc * stimulus.pulses
        drive = np.bincount(stimulus.electrode, charge_nc, len(blobs)) / self.white_nc
        picture = np.tensordot(np.maximum(drive - adaptation, 0), blobs, 1)
        adaptation = drive + (adaptation - drive) * np.exp(-frame_ms / self.fading_ms)
        return picture, (blobs, frame_ms, adaptation)


photopsia.check_tissue(FadingBlobs())
cross = np.zeros((120, 200))
cross[40:60] = cross[:, 120:140] = 1
result = photopsia.see(cross, array="argus-ii", signal=FadingBlobs(), time_ms=2000)
print(result)
result.save("fading-blobs", force=True)
