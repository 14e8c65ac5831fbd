"""The words conventionally used for a value. They describe it, and never decide a verdict."""

from bisect import bisect_left

from reliability_checks.frozen import Frozen


class Band(Frozen):
    name: str
    scale: str


_KOO_LI = [Band(name, "Koo and Li") for name in ("poor", "moderate", "good", "excellent")]
_LANDIS_KOCH = [
    Band(name, "Landis and Koch")
    for name in ("poor", "slight", "fair", "moderate", "substantial", "almost perfect")
]


def band_of(value: float, kind: str | None) -> Band | None:
    if kind == "icc":
        return _KOO_LI[(value >= 0.5) + (value >= 0.75) + (value > 0.9)]
    if kind == "kappa":
        return _LANDIS_KOCH[(value >= 0) + bisect_left((0.2, 0.4, 0.6, 0.8), round(value, 12))]
    return None
