"""The strategy `optimised`: the pulses whose expected percept is nearest to the picture."""

import numpy as np
from scipy import sparse

from photopsia.common.arrays import Floats, Grey
from photopsia.common.srgb import to_light
from photopsia.retina.eye.firing import ADAPTED_LIGHT
from photopsia.retina.implant.activation import Activation
from photopsia.retina.implant.caps import Caps
from photopsia.retina.implant.dictionary import LIGHT_PER_LEVEL, RESTING_LEVEL, Dictionary

# After the first choice, the least useful pulses are chosen anew, in these shares.
_TAKEN_BACK = (0.0, 0.15, 0.1)


class Optimised:
    """Windows to whole counts (frames, pulses). Spike noise and thrown percepts count as error."""

    def __init__(
        self, activation: Activation, chances: sparse.csc_array, effects: Dictionary, caps: Caps
    ) -> None:
        self.effects, self._caps = effects, caps
        electrode = activation.pulses.electrode
        share = np.full(len(electrode), caps.evoked / (caps.on_electrode + 0.5), np.float32)
        busy = sparse.csc_array((share, electrode, np.arange(len(electrode) + 1)))
        loads = sparse.vstack([chances, busy], format="csc")
        self._loads = (loads.indptr.astype(np.uint32), loads.indices.astype(np.uint32), loads.data)
        self._limited = loads.shape[0]
        self._alone = (np.diag(effects.gram) + effects.variances).astype(np.float32)

    def gains(self, target: Grey) -> Floats:
        """How much each pulse, given alone, lowers one window's error."""
        # Percepts add in light, but are scored in levels. The aim is halfway between the two.
        straight = ADAPTED_LIGHT + LIGHT_PER_LEVEL * (target - np.float32(RESTING_LEVEL))
        wanted = ((to_light(target) + straight) / 2).ravel() - self.effects.resting
        return 2 * (self.effects.percepts @ wanted) - self._alone

    def __call__(self, targets: Grey) -> Floats:
        from photopsia.retina.implant.greedy import improve

        limits = (self._loads, self._caps.evoked, self._caps.pulses)
        counts = np.zeros((len(targets), len(self._alone)), np.float32)
        for own, target in zip(counts, targets, strict=True):
            gains, load = self.gains(target), np.zeros(self._limited, np.float32)
            for share in _TAKEN_BACK:
                improve(own, gains, load, self.effects.gram, *limits, share)
        return counts
