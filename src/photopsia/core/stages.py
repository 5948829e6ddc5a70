"""What the pipeline asks of each kind of stage. Any object with these methods will do."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from photopsia.core.device import Device
from photopsia.core.images import Scene
from photopsia.core.stimulus import Stimulus


@runtime_checkable
class Encoder(Protocol):
    """A stage that turns what the camera sees into pulses.

    It is shown one frame at a time, in any order and from several threads, so it keeps no memory.
    A plain function ``function(picture, device)`` serves as an encoder too. It gets the window as
    floats from 0 to 1, and returns a current in µA for each of ``device.names``, or a `Stimulus`.

    Examples
    --------
    >>> import photopsia
    >>> class Flash:
    ...     def encode(self, scene, device):
    ...         return photopsia.Stimulus(device.names, 20 * device.sample(scene.values[0]), 200)
    >>> photopsia.check_encoder(Flash())
    """

    def encode(self, scene: Scene, device: Device) -> Stimulus:
        """The pulses for a frame. The device then holds them to its limits.

        Parameters
        ----------
        scene : Scene
            The frame, on the device's window.
        device : Device

        Returns
        -------
        Stimulus
            Its `time_ms` counts from the start of the frame, which lasts ``device.frame_ms``.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> device = photopsia.Design().replace(array="2x2").device()
        >>> scene = photopsia.Scene(np.ones(device.window.shape), device)
        >>> len(photopsia.Amplitude().encode(scene, device))
        4
        """


@runtime_checkable
class Tissue(Protocol):
    """A stage that turns pulses into activity, one of the device's frames after another.

    All that changes belongs in the state, since one tissue serves many pictures at once. With no
    decoder, the activity is the percept itself: the window's pixels, from 0 to 1. A tissue whose
    frames do not depend on each other may set ``has_memory = False``, and then runs in parallel.

    Examples
    --------
    >>> import numpy as np, photopsia
    >>> class Glow:
    ...     def start(self, device, random):
    ...         return np.zeros(device.window.shape)
    ...     def respond(self, stimulus, state):
    ...         state = state / 2 + stimulus.charge_nc @ stimulus.pulses / 1000
    ...         return state, state
    >>> photopsia.check_tissue(Glow())
    """

    def start(self, device: Device, random: np.random.Generator) -> Any:
        """The state of the tissue at rest, behind a device.

        Parameters
        ----------
        device : Device
            Its `window`, its `frame_ms` and its electrodes' places are what most tissues need.
        random : numpy.random.Generator
            The source of all noise, so that a seed decides the result.

        Returns
        -------
        object
            Whatever `respond` needs.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> prosthesis = photopsia.Viewer(array="2x2").prosthesis
        >>> state = prosthesis.tissue.start(prosthesis.device, np.random.default_rng(0))
        """

    def respond(self, stimulus: Stimulus, state: Any) -> tuple[ArrayLike, Any]:
        """The activity in one frame, and the state after it.

        Parameters
        ----------
        stimulus : Stimulus
            The pulses of this frame, which may be none. Its `time_ms` counts from the frame's
            start, and its `electrode` numbers the device's electrodes.
        state : object
            From `start`, or from the frame before.

        Returns
        -------
        activity : array_like
            It has the same shape in every frame.
        state : object

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> prosthesis = photopsia.Viewer(array="2x2").prosthesis
        >>> device, tissue = prosthesis.device, prosthesis.tissue
        >>> state = tissue.start(device, np.random.default_rng(0))
        >>> spikes, state = tissue.respond(device.check(device.trains(20)), state)
        >>> np.asarray(spikes).ndim
        1
        """


@runtime_checkable
class Decoder(Protocol):
    """A stage that turns activity into a picture.

    One that learns also has ``fit(counts, targets)``, as `Ridge` has. The targets are uint8, with
    the shape (examples, rows, columns).

    Examples
    --------
    >>> import photopsia
    >>> isinstance(photopsia.Ridge(), photopsia.Decoder)
    True
    """

    def predict(self, counts: Any, /) -> Any:
        """The percepts of some frames of activity.

        Parameters
        ----------
        counts : ndarray, shape (frames, cells)
            Cones' absorptions, ganglion cells' spikes, or another tissue's flattened activity.

        Returns
        -------
        array_like, shape (frames, rows, columns)
            The window's pixels, in levels from 0 to 255.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> eye = photopsia.Eye(photopsia.Design().replace(size_deg=0.5))
        >>> photopsia.Bayes(eye).predict(np.zeros((2, len(eye)))).shape
        (2, 16, 16)
        """
