"""An encoder that stimulates along edges, compared with the built-in encoders in a study."""

from skimage.filters import sobel

import photopsia


def edges(picture, device):
    strength = device.sample(sobel(picture))  # One value for each electrode.
    return 3 * device.threshold_ua * strength / (strength.max() + 0.01)  # In µA.


encoders = {"strategy": [edges, "amplitude", "brightness", "optimised"]}
result = photopsia.study(array="8x8", pitch_um=60, sweeps=[encoders], train=200, test=100)
print(result)
result.save("edge-encoder", force=True)
