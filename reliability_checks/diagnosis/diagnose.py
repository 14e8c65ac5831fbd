"""Say what lowers reliability: which raters, which labels and which items."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from reliability_checks.diagnosis.items import item_findings
from reliability_checks.diagnosis.labels import label_findings
from reliability_checks.diagnosis.metric import metric_for
from reliability_checks.diagnosis.raters import Refit, rater_findings
from reliability_checks.diagnosis.records import (
    Diagnosis,
    Fault,
    ItemFindings,
    LabelFindings,
    RaterFindings,
)
from reliability_checks.diagnosis.suspects import FEWEST_RATINGS
from reliability_checks.errors import counted, listed, quoted
from reliability_checks.ratings import Ratings
from reliability_checks.stats.catalog import Level

_NAMED = 4
_HEADINGS: dict[Fault, str] = {
    "near_constant": "Near-constant",
    "swapped": "Labels swapped",
    "harsh": "Harsh",
    "lenient": "Lenient",
    "random": "Close to random",
    "erratic": "Erratic",
}


def diagnose(
    ratings: Ratings,
    *,
    level: Level,
    refit: Refit,
    ignore_offsets: bool = False,
    unit: str = "item",
) -> Diagnosis:
    """Find the raters, labels and items behind a low estimate, among the items rated twice.

    `refit` is the check's own statistic. It is called at most once, without the suspects.
    `ignore_offsets` is for statistics to which a harsh or lenient rater makes no difference.
    `unit` is what to call an item: against a reference, each is one rating.
    """
    if ratings.sizes.max(initial=0) < 2:
        return Diagnosis(None, None, ItemFindings(0, ()), ())
    metric = metric_for(ratings, level, ignore_offsets=ignore_offsets)
    labels = label_findings(ratings, level)
    items = item_findings(ratings, metric)
    raters = rater_findings(ratings, metric, refit) if ratings.n_raters else None
    found = Diagnosis(raters, labels, items, ())
    sentences = [
        *(_about_raters(raters) if raters else ()),
        *(_about_labels(labels, level) if labels else ()),
        *_about_items(found, unit),
        *(_about_workloads(raters) if raters else ()),
    ]
    return replace(found, sentences=tuple(sentences))


def _about_raters(raters: RaterFindings) -> Iterator[str]:
    if gap := raters.offset:
        yield f"Raters differ in level: {gap.sentence} Agree on what each score means."
    if not (suspects := raters.suspects):
        return
    stand = "stands" if len(suspects) == 1 else "stand"
    share = raters.suspect_percent
    about = "about " * raters.estimate_is_sampled
    without = raters.estimate_without
    if without is not None and without > 0:
        # Rounded down, so that it never seems to reach a bar that it misses.
        without = math.floor(without * 1000 + 1e-9) / 1000
    yield (
        f"{len(suspects):,} of {raters.count:,} raters {stand} out, with {share} of the ratings."
        + ("" if without is None else f" Without them the estimate is {about}{without:.3f}.")
    )
    if len({each.description for each in suspects}) == len(suspects) <= _NAMED:
        yield " ".join(f"{quoted(each.rater)} {each.description}." for each in suspects)
        return
    groups = (
        (fault, [each.rater for each in suspects if each.fault == fault])
        for fault in dict.fromkeys(each.fault for each in suspects)
    )
    yield " ".join(f"{_HEADINGS[fault]}: {listed(names, _NAMED)}." for fault, names in groups)


def _about_labels(labels: LabelFindings, level: Level) -> Iterator[str]:
    if labels.strays:
        are = "is" if len(labels.strays) == 1 else "are"
        yield (
            f"{listed((stray.label for stray in labels.strays), _NAMED)} {are} hardly used, "
            "perhaps only by mistake. List the valid labels under `categories`."
        )
    if len(labels.weakest) < 2:
        return
    weakest = labels.weakest[0]
    least = f"The least reliable label is {quoted(weakest.label)} ({weakest.reliability:.2f})."
    if labels.confusion is None:
        yield least
    elif labels.confused and level == "nominal":
        pair = labels.confused[0]
        yield (
            f"{quoted(pair.labels[0])} and {quoted(pair.labels[1])} are confused most, on "
            f"{counted(pair.items, 'item')} ({pair.share:.0%} of all disagreement). {least}"
        )


def _about_items(found: Diagnosis, unit: str) -> Iterator[str]:
    if slip := found.likely_slip:
        yield (
            f"The scores of {quoted(slip.item)} are very far apart ({slip.ratings_text}). "
            "Is one a slip?"
        )
    count, first = found.items.to_redo, found.items.first_to_redo
    if count == 1:
        yield f"Redo the one disputed {unit}, {quoted(found.items.most_disputed[0].item)}."
    elif count:
        yield f"Redo the {count:,} disputed {unit}s, starting with {first}."


def _about_workloads(raters: RaterFindings) -> Iterator[str]:
    if raters.count <= 2:
        return
    if raters.count > raters.too_few_ratings >= raters.count / 5:
        yield (
            f"{raters.too_few_ratings:,} of {raters.count:,} raters rated fewer than "
            f"{FEWEST_RATINGS} shared items, too few to judge them."
        )
