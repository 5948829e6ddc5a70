"""Each limit, declared once. The command line imports them, so they import nothing heavy."""

from dataclasses import dataclass

from photopsia.common.settings import limit

FINEST_STEP_UA = 0.001


@dataclass(frozen=True, repr=False)
class LimitSettings:
    """The fields of `Limits` that are also options and the keys of a file of limits."""

    min_current_ua: float | None = limit(FINEST_STEP_UA, 1e5, "µA", "the least current")
    max_current_ua: float | None = limit(FINEST_STEP_UA, 1e5, "µA", "the greatest current")
    current_step_ua: float | None = limit(
        FINEST_STEP_UA,
        1e4,
        "µA",
        "currents are multiples of this; without it, proposals use the trials' step, or 1 at first",
    )
    durations_us: tuple[float, ...] | None = limit(
        1, 1e5, "µs", "the lengths of one phase that may be set", tuple
    )
    min_pulses: int | None = limit(1, 100_000, "", "the fewest pulses in a train", int)
    max_pulses: int | None = limit(1, 100_000, "", "the most pulses in a train", int)
    frequencies_hz: tuple[float, ...] | None = limit(
        0.01, 1e5, "Hz", "the pulse rates that may be set", tuple
    )
    max_charge_nc: float | None = limit(1e-3, 1e7, "nC", "the greatest charge in one phase")
    max_train_charge_nc: float | None = limit(
        1e-3, 1e12, "nC", "the greatest charge in a train: that of one phase, times its pulses"
    )
    max_thresholds: float | None = limit(
        1,
        1000,
        "",
        "the greatest current over the train's threshold; without it, first trials keep to 6",
    )
    max_train_ms: float | None = limit(
        0.002, 1e10, "ms", "the longest train, which lasts one period for each pulse"
    )
    max_charge_density_uc_cm2: float | None = limit(
        1e-3, 1e5, "µC/cm²", "the greatest charge in one phase over the contact's area"
    )
    max_shannon_k: float | None = limit(
        -5, 10, "", "the greatest Shannon's k; with an area, k stays under 1.85 unless it is given"
    )
    max_duty_cycle: float | None = limit(
        1e-6, 1, "", "the greatest share of the time in which a contact's trains run"
    )
    max_total_charge_nc: float | None = limit(
        1e-3, 1e15, "nC", "the greatest charge on one contact in one schedule or table of trials"
    )
    contact_area_mm2: float | None = limit(
        1e-6, 100, "mm²", "the contact's geometric area, which charge density and Shannon's k need"
    )
