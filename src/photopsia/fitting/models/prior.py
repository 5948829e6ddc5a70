"""What prior subjects' models say about a new patient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.fitting.regressors.base import Fitted
from photopsia.fitting.regressors.transfer import TransferProcess
from photopsia.fitting.threshold import Threshold

MAX_PRIOR_SUBJECTS = 20


@dataclass(frozen=True, eq=False)
class PriorSubject:
    """An earlier patient's threshold and, by contact, their process for position."""

    name: str
    threshold: Threshold
    maps: Mapping[str, Fitted]

    @property
    def kernel(self) -> Floats:
        """The log constants of their typical contact, for inputs in their own units."""
        logs = np.array([one.state["log_constants"] for one in self.maps.values()])
        logs[:, 3:] -= np.log([one.state["x_scale"] for one in self.maps.values()])
        return np.median(logs, axis=0)

    def map_for(self, contact: str, threshold: Threshold) -> Fitted | None:
        """Their map of the contact of that name, for currents in proportion to the thresholds."""
        names = {name.casefold(): name for name in self.maps}
        theirs = names.get(contact.rpartition("/")[2].casefold())
        if theirs is None:
            return None
        fitted = self.maps[theirs]
        middle = fitted.state["x_mean"].copy()
        usual = np.exp(middle[1:4])
        middle[0] += np.log(
            threshold.current_ua(usual, contact) / self.threshold.current_ua(usual, theirs)
        ).item()
        return Fitted(fitted.estimator, fitted.state | {"x_mean": middle})


def transfer_process(
    prior: Sequence[PriorSubject], contact: str, threshold: Threshold
) -> TransferProcess:
    """The regressor for one of the new patient's contacts."""
    maps = (subject.map_for(contact, threshold) for subject in prior)
    return TransferProcess(tuple(filter(None, maps)), np.array([one.kernel for one in prior]))
