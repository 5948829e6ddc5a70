"""The two networks of Image Reconstruction from Cone Absorptions. They need JAX."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from importlib.util import find_spec
from types import MappingProxyType
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from photopsia.anatomy.descriptions import cells_text
from photopsia.common.arrays import Floats, Grey
from photopsia.common.errors import InputError, how_to_install, whole_number
from photopsia.common.parallel import Workers
from photopsia.common.seeds import Stream, generator
from photopsia.decoders.examples import checked_examples
from photopsia.eye.forward_model import ForwardModel, checked_counts, with_shape

if TYPE_CHECKING:
    from photopsia.decoders.training import Recipe

HOW_TO_INSTALL = how_to_install("neural")
_HELD_OUT_SHARE = 0.1
_NEAR_CONES = 6
_GRID_SIGMA_SPACINGS = 0.35


def installed() -> bool:
    """Whether the networks can run here."""
    return all(find_spec(package) for package in ("jax", "flax", "optax"))


def check_installed(name: str) -> None:
    """Refuse a network that cannot run here."""
    if not installed():
        raise InputError(f"The decoder {name} needs JAX. {HOW_TO_INSTALL}")


class Network(ABC):
    """A decoder that learns one eye from examples. A tenth of the photos decide when to stop."""

    name: ClassVar[str]
    default_epochs: ClassVar[int]
    behind = ""
    """A description of the array whose spikes it was trained on, or empty."""

    def __init__(
        self, eye: ForwardModel, epochs: int | None = None, *, workers: Workers | None = None
    ) -> None:
        check_installed(self.name)
        self.eye = eye
        self.epochs = (
            self.default_epochs if epochs is None else whole_number("epochs", epochs, 1, 10**5)
        )
        self._workers = workers or Workers()
        self.weights_: dict[str, Floats] = {}
        self.history_: tuple[float, ...] = ()

    def __repr__(self) -> str:
        state = f"trained for {len(self.history_)} of" if self.weights_ else "untrained, up to"
        return f"{type(self).__name__}({self.eye!r}, {state} {cells_text(self.epochs, 'epoch')})"

    def fit(self, absorptions: ArrayLike, pictures: Grey, photos: ArrayLike | None = None) -> Self:
        """Learn from examples of counts, and the pictures that caused them.

        Parameters
        ----------
        absorptions : array_like, shape (examples, cells)
            Cones' absorptions, or ganglion cells' spike counts. Ten examples or more are needed.
        pictures : ndarray of uint8, shape (examples, rows, columns)
            The window's pixels, in sRGB levels.
        photos : array_like, shape (examples,), optional
            Labels the patches that were cut from one photo, so that they are held out together.
            By default each counts as a photo of its own.

        Returns
        -------
        self

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> eye = photopsia.Eye(photopsia.Design().replace(size_deg=0.3))
        >>> light = np.linspace(0, 1, 10)[:, None]
        >>> counts = light * eye.white_absorptions
        >>> pictures = photopsia.to_grey(light[..., None] * np.ones(eye.window.shape))
        >>> len(photopsia.Mlp(eye, epochs=1).fit(counts, pictures).history_)
        1
        """
        from photopsia.decoders import training

        counts, levels, labels = checked_examples(absorptions, pictures, photos)
        with_shape(levels[0], self.eye.window.shape, "A picture")
        random = generator(self.eye.seed, Stream.WEIGHTS)
        held_out = _held_out(labels, random)
        with self._workers.bar(f"Training {self.name}", self.epochs) as advance:
            self.weights_, self.history_ = training.train(
                self._recipe(), self._inputs(counts), levels, held_out, self.epochs, random, advance
            )
        return self

    def predict(self, absorptions: ArrayLike) -> Grey:
        """The percepts of some counts.

        Parameters
        ----------
        absorptions : array_like, shape (..., cells)
            Cones' absorptions, or ganglion cells' spike counts.

        Returns
        -------
        ndarray of uint8, shape (..., rows, columns)
            The window's pixels, in sRGB levels from 0 to 255.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> eye = photopsia.Eye(photopsia.Design().replace(size_deg=0.3))
        >>> light = np.linspace(0, 1, 10)[:, None]
        >>> counts = light * eye.white_absorptions
        >>> pictures = photopsia.to_grey(light[..., None] * np.ones(eye.window.shape))
        >>> photopsia.Mlp(eye, epochs=1).fit(counts, pictures).predict(counts[:2]).shape
        (2, 10, 10)
        """
        from photopsia.decoders import training

        if not self.weights_:
            raise InputError(f"This {self.name} is not trained. Call fit first.")
        levels = training.predict(self._recipe(), self.weights_, self._inputs(absorptions))
        shape = (*np.shape(absorptions)[:-1], *levels.shape[1:])
        return np.rint(levels.clip(0, 255)).astype(np.uint8).reshape(shape)

    def _inputs(self, absorptions: ArrayLike) -> Floats:
        """The root of each cone's share of white, which is near to sRGB and evens out the noise."""
        eye = self.eye
        counts = checked_counts(absorptions, eye)
        shares = self._arranged(np.divide(counts - eye.intercept, eye.gain, dtype=np.float32))
        return 4 * (np.copysign(np.sqrt(np.abs(shares)), shares) - np.float32(0.45))

    @abstractmethod
    def _arranged(self, shares: Floats) -> Floats:
        """The (examples, cones) shares in the shape that the first layer takes."""

    @abstractmethod
    def _recipe(self) -> "Recipe":
        """The layers, and how they are trained."""


class Mlp(Network):
    """A decoder of one dense layer from cells to pixels, batch-normalised and rectified.

    It learns one eye from examples, and needs the extra ``neural``.

    Parameters
    ----------
    eye : Eye or Retina
        The forward model whose counts it decodes.
    epochs : int, default 80
        The most passes over the examples. Training stops once 40% of them bring no gain.
    workers : Workers, optional
        The threads and the progress bar of a workflow. By default it has one thread and no bar.

    Attributes
    ----------
    weights_ : dict of str to ndarray
        After `fit`, the weights of the epoch that did best on a held-out tenth of the photos.
    history_ : tuple of float
        After `fit`, each epoch's MSE on that tenth, in squared sRGB levels.

    References
    ----------
    Image Reconstruction from Cone Absorptions, Figure 13.

    Examples
    --------
    >>> import photopsia
    >>> eye = photopsia.Eye(photopsia.Design().replace(size_deg=0.3))
    >>> photopsia.Mlp(eye, epochs=5)
    Mlp(Eye(...), untrained, up to 5 epochs)
    """

    name = "mlp"
    default_epochs = 80

    def _arranged(self, shares: Floats) -> Floats:
        return shares

    def _recipe(self) -> "Recipe":
        from photopsia.decoders.training import Dense, Recipe

        return Recipe(Dense(self.eye.window.shape), batch=64, rate=3e-3, decay=1.5)


class Cnn(Network):
    """A decoder of four 5 × 5 convolutions, on the cells' counts laid on the window's pixels.

    It learns one eye from examples, and needs the extra ``neural``.

    Parameters
    ----------
    eye : Eye or Retina
        The forward model whose counts it decodes.
    epochs : int, default 20
        The most passes over the examples. Training stops once 40% of them bring no gain.
    workers : Workers, optional
        The threads and the progress bar of a workflow. By default it has one thread and no bar.

    Attributes
    ----------
    weights_ : dict of str to ndarray
        After `fit`, the weights of the epoch that did best on a held-out tenth of the photos.
    history_ : tuple of float
        After `fit`, each epoch's MSE on that tenth, in squared sRGB levels.

    References
    ----------
    Image Reconstruction from Cone Absorptions, Figure 14.

    Examples
    --------
    >>> import photopsia
    >>> eye = photopsia.Eye(photopsia.Design().replace(size_deg=0.3))
    >>> photopsia.Cnn(eye, epochs=5)
    Cnn(Eye(...), untrained, up to 5 epochs)
    """

    name = "cnn"
    default_epochs = 20

    def __init__(
        self, eye: ForwardModel, epochs: int | None = None, *, workers: Workers | None = None
    ) -> None:
        super().__init__(eye, epochs, workers=workers)
        self._to_grid = grid_weights(eye)

    def _arranged(self, shares: Floats) -> Floats:
        return (shares @ self._to_grid.T).reshape(-1, *self.eye.window.shape)

    def _recipe(self) -> "Recipe":
        from photopsia.decoders.training import Convolutional, Recipe

        return Recipe(Convolutional(), batch=16, rate=5e-3, decay=1e-3)


BY_NAME: Mapping[str, type[Network]] = MappingProxyType({"mlp": Mlp, "cnn": Cnn})


def grid_weights(eye: ForwardModel) -> sparse.csr_array:
    """Each pixel as a mean of the cones near it, weighted by their nearness and their precision."""
    pixels = np.indices(eye.window.shape).reshape(2, -1).T + eye.viewing.surround_px + 0.5
    sigma = _GRID_SIGMA_SPACINGS * max(eye.spacing_px, 1)
    count = min(len(eye), round(_NEAR_CONES / min(eye.spacing_px, 1) ** 2))
    distances, near = eye.tree.query(pixels, range(1, count + 1))
    weights = np.exp((distances[:, :1] ** 2 - distances**2) / (2 * sigma**2))
    weights *= (eye.gain**2 / (eye.variance(1) + 1e-6 * np.abs(eye.gain)))[near]
    weights /= weights.sum(axis=1, keepdims=True)
    entries = (weights.ravel(), near.ravel(), np.arange(0, near.size + 1, count))
    return sparse.csr_array(entries, (len(pixels), len(eye)), np.float32)


def _held_out(photos: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Which examples are kept back: whole photos, unless there is only one."""
    names, photo = np.unique(photos, return_inverse=True)
    photo = photo if len(names) > 1 else np.arange(len(photos))
    order = random.permutation(photo.max() + 1)
    return order[photo] < max(1, round(_HELD_OUT_SHARE * len(order)))
