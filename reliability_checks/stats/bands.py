"""The words conventionally used for a value. They describe it, and never decide a verdict."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Band:
    name: str
    scale: str


def band_of(value: float, kind: str | None) -> Band | None:
    if kind == "icc":
        steps = (value >= 0.5) + (value >= 0.75) + (value > 0.9)
        return Band(("poor", "moderate", "good", "excellent")[steps], "Koo and Li")
    if kind == "kappa":
        steps = (value >= 0) + sum(round(value, 12) > top for top in (0.2, 0.4, 0.6, 0.8))
        names = ("poor", "slight", "fair", "moderate", "substantial", "almost perfect")
        return Band(names[steps], "Landis and Koch")
    return None
