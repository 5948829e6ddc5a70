"""What each design makes of one healthy eye: where its counts come from, and which are lost."""

from functools import cached_property

import numpy as np

from photopsia.retina.design import Design
from photopsia.retina.eye.retina import Retina
from photopsia.retina.implant.selectivity import Selectivity, lost_cells
from photopsia.retina.studies.sources import Source
from photopsia.retina.studies.training import Trainer


class Impairments:
    """For the designs whose healthy eye is the trainer's."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer

    def drawn(
        self, design: Design, draw: int = 0, shared: bool = False
    ) -> tuple[Source, np.ndarray]:
        """One draw's source, and a mask of its silent cones or ganglion cells."""
        eye = self.trainer.eye
        if design.electrodes:
            source = self.trainer.stimulation(design, draw, shared)
            return source, source.prosthesis.lost[: len(eye)]
        if isinstance(eye.still, Retina):
            lost = lost_cells(design, eye.still.cells, eye.seed, draw)
        else:
            lost = self._selectivity.loss(design.implant, draw).cones
        return self.trainer.light, np.tile(lost, len(eye) // len(lost))

    @cached_property
    def _selectivity(self) -> Selectivity:
        eye = self.trainer.eye
        return Selectivity(eye.design, eye.mosaic, eye.seed)
