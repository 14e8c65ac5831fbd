"""What was found in spans, segments, boxes and polygons."""

from collections.abc import Sequence

from reliability_checks.errors import counted, quoted

_CAUSES = {
    "missed": "missed regions",
    "extra": "extra regions",
    "wrong_labels": "wrong labels",
    "loose_edges": "loose edges",
}
_OTHER_SIZE = 1.15


def regions_repeated(count: int) -> str:
    return f"Dropped as a rater's exact repeat: {counted(count, 'region')}."


def regions_without_size(count: int) -> str:
    return f"Dropped for having no size: {counted(count, 'region')}."


def regions_of_missing_labels(count: int) -> str:
    return f"Dropped for a label that is listed under `missing`: {counted(count, 'region')}."


def polygons_repaired(count: int) -> str:
    return f"Repaired, since their edges cross or their parts overlap: {counted(count, 'polygon')}."


def nothing_marked(count: int) -> str:
    return f"Counted as seen, with nothing marked: {counted(count, 'rating')}."


def unrelated_ratings(value: float) -> str:
    return f"Ratings of different items score {value:.2f}, a guide to chance."


def causes_of_disagreement(**shares: float | None) -> str:
    largest = sorted(((share, cause) for cause, share in shares.items() if share), reverse=True)
    parts = [f"{share:.0%} {_CAUSES[cause]}" for share, cause in largest if share >= 0.005]
    return f"The disagreement is {', '.join(parts)}."


def weakest_region_label(label: str, agreement: float, cause: str) -> str:
    return f"Agreement is lowest on {quoted(label)}, {agreement:.2f}, mostly from {_CAUSES[cause]}."


def region_labels_swapped(labels: Sequence[str], share: float) -> str:
    first, second = map(quoted, labels)
    return f"{first} and {second} are taken for each other: {share:.0%} of the disagreement."


def rater_marks_differently(
    rater: str, cause: str, agreement: float, size_ratio: float | None
) -> str:
    found = f"{quoted(rater)} agrees only {agreement:.2f}, mostly from {_CAUSES[cause]}"
    if size_ratio and not 1 / _OTHER_SIZE < size_ratio < _OTHER_SIZE:
        way = "larger" if size_ratio > 1 else "smaller"
        found += f", and marks things {abs(size_ratio - 1):.0%} {way}"
    return f"{found}."
