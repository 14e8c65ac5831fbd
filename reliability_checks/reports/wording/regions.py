"""What was found in spans, segments, boxes and polygons."""

from reliability_checks.errors import counted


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
