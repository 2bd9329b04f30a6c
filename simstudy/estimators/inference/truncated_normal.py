"""Inference on the mean of a normal law that is truncated to an interval.

Everything is in standard deviations and measured from the observation: it lies `below` above the
interval's lower end, `above` under its upper end, and t above the mean. Masses are taken in logs
and relative to the density at the observation, so that no tail is too far out.
"""

import math

import numpy as np

from simstudy.arrays import Floats

_FARTHEST = 32.0  # A limit more than sinh of this, 4e13, from the observation is infinite.
_BISECTIONS, _SECANT_STEPS = 10, 5


def log_odds(t: Floats, below: Floats, above: Floats) -> Floats:
    """The log odds that a new draw is less than the observation. They rise with t."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return _log_mass(-t, below) - _log_mass(t, above)


def two_sided_pvalue(t: Floats, below: Floats, above: Floats) -> Floats:
    """Twice the smaller tail."""
    odds = np.exp(-np.abs(log_odds(t, below, above)))
    return 2 * odds / (1 + odds)


def distances_to_limits(level: float, below: Floats, above: Floats) -> tuple[Floats, Floats]:
    """How far the equal-tailed interval for the mean reaches down and up from the observation."""
    wanted = math.log((1 + level) / (1 - level))
    # The upper limit is the lower one of the mirror image.
    both = _invert(wanted, np.append(below, above), np.append(above, below))
    return both[: len(below)], both[len(below) :]


def _invert(wanted: float, below: Floats, above: Floats) -> Floats:
    """The t with these log odds. It is sought as sinh(s), since it may be of any size."""

    def excess(s: Floats) -> Floats:
        return log_odds(np.sinh(s), below, above) - wanted

    low, width = np.full(len(below), -_FARTHEST), 2 * _FARTHEST
    for _ in range(_BISECTIONS):
        width /= 2
        low = np.where(excess(low + width) < 0, low + width, low)
    high = low + width
    before, latest = low, high
    excess_before, excess_latest = excess(low), excess(high)
    is_too_low, is_too_high = excess_before > 0, excess_latest < 0
    for _ in range(_SECANT_STEPS):
        with np.errstate(divide="ignore", invalid="ignore"):
            step = excess_latest * (latest - before) / (excess_latest - excess_before)
        before, excess_before = latest, excess_latest
        latest = np.clip(latest - np.where(np.isfinite(step), step, 0), low, high)
        excess_latest = excess(latest)
    return np.select([is_too_low, is_too_high], [-np.inf, np.inf], np.sinh(latest))


def _log_mass(t: Floats, width: Floats) -> Floats:
    """The log of the standard normal's mass on (t, t + width) over its density at t."""
    log_density_ratio = -width * (t + width / 2)  # At the far end, against that at t
    # A stretch that lies mostly left of 0 is mirrored, so that the tail subtracted is the smaller.
    is_mirrored = log_density_ratio > 0
    start = np.where(is_mirrored, -t - width, t)
    near, far = _log_mills_ratio(start), _log_mills_ratio(start + width)
    log_far_share = np.minimum(far - near - np.abs(log_density_ratio), 0)
    return np.maximum(log_density_ratio, 0) + near + np.log(-np.expm1(log_far_share))


def _log_mills_ratio(t: Floats) -> Floats:
    """The log of the mass above t over the density at t."""
    from scipy.special import erfcx

    # Left of -30, the mass is 1 to the last digit, and the ratio would soon overflow.
    ratio = math.sqrt(math.pi / 2) * erfcx(t / math.sqrt(2))
    return np.where(t < -30, (t**2 + math.log(2 * math.pi)) / 2, np.log(ratio))
