"""Whether two settings differ by more than their seeds do."""

import math
from collections.abc import Sequence

import numpy as np

LEVEL = 0.05
_FLOOR = 0.001  # the paired test's resamples cannot tell smaller values apart


def t_test(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """Student's two-sided p for the difference of two means. It needs three scores in all."""
    freedom = len(ours) + len(theirs) - 2
    variance = sum(len(scores) * np.var(scores) for scores in (ours, theirs)) / freedom
    error = math.sqrt(variance * (1 / len(ours) + 1 / len(theirs)))
    # With t = √freedom tan(angle), the density of t becomes cos(angle)^(freedom - 1).
    seen = math.atan2(abs(np.mean(ours) - np.mean(theirs)), error * math.sqrt(freedom))
    tail, whole = (np.linspace(start, math.pi / 2, 2001) for start in (seen, 0))
    areas = [np.trapezoid(np.cos(angles) ** (freedom - 1), angles) for angles in (tail, whole)]
    return float(areas[0] / areas[1])


def holm(p_values: Sequence[float]) -> list[float]:
    """Raised for their number, because one of many comparisons is likely to be lucky."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return raised.clip(max=1)[np.argsort(order)].tolist()


def p_in_words(p: float) -> str:
    return f"p below {_FLOOR}" if p < _FLOOR else f"p = {p:.3f}"
