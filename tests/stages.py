"""Users' stages whose results are known in closed form."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Charges:
    """A tissue whose first pixels show each electrode's charge, of which a share is `kept`."""

    kept: float = 0

    def start(self, device, random):
        return np.zeros(device.window.shape)

    def respond(self, stimulus, state):
        given = np.bincount(stimulus.electrode, stimulus.charge_nc * stimulus.pulses, state.size)
        state = self.kept * state + given.reshape(state.shape) / 1000
        return state, state

    @staticmethod
    def read(frames, electrodes):
        return 1000 * frames.reshape(len(frames), -1)[:, :electrodes]
