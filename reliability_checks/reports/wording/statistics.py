"""Cautions about an estimate, advice when it is low, and the tests of a model's assumptions."""

from collections.abc import Sequence

from reliability_checks.errors import counted, quoted


def variance_model(description: str, generalises_to: str) -> str:
    return f"Model: {description}; it generalises to {generalises_to}."


# What a statistic left out


def incomplete_pairs(items: int) -> str:
    return f"Left out {counted(items, 'item')} that only one of the two raters rated."


def incomplete_items(left_out: int, items: int, raters: int) -> str:
    everyone = "both raters" if raters == 2 else f"all {raters:,} raters"
    return f"Left out {left_out:,} of {counted(items, 'item')} for not being scored by {everyone}."


def single_ratings_left_out(items: int, icc: float, icc_with_them: float) -> str:
    return (
        f"Left out {counted(items, 'item')} rated only once. Such items would lift the ICC of one "
        f"rating from {icc:.3f} to {icc_with_them:.3f} without showing any agreement. "
        "Have them rated again."
    )


def thin_rater_pairs(pairs: int, example: Sequence[str], fewest_items: int) -> str:
    return _pairs_left_out(pairs, f"with fewer than {fewest_items} items in common", example)


def constant_rater_pairs(pairs: int, example: Sequence[str]) -> str:
    return _pairs_left_out(pairs, "who gave all their common items the same label", example)


def _pairs_left_out(pairs: int, reason: str, example: Sequence[str]) -> str:
    names = " and ".join(map(quoted, example))
    return f"Left out {counted(pairs, 'pair')} of raters {reason}, such as {names}."


# Cautions about the estimate or its interval


def classic_interval_has_no_width() -> str:
    return (
        "The classic interval has no width on this data, which overstates what is known. "
        "Use `interval: calibrated`."
    )


def too_uniform_to_bootstrap() -> str:
    return "The items vary too little for a bootstrap, so the interval is the calibrated one."


def average_icc_undefined() -> str:
    return (
        "The raters disagree more than chance would have them, so much that the reliability of "
        "their average has no finite value. Check whether one rater's scale is reversed."
    )


def one_visit_each(column: str) -> str:
    return (
        f"No subject was measured at more than one {quoted(column)}, so this is the reliability of "
        "replicates at one visit. That from visit to visit may be much lower."
    )


def fitted_as_oneway() -> str:
    return (
        "The raters have too few items in common to tell a rater's leniency from random error, "
        "so both are counted together, as in the one-way model."
    )


def disconnected_panels(panels: int) -> str:
    return (
        f"The raters form {panels:,} panels with no item in common, so a lenient panel cannot be "
        "told from one that was given better items. Give the panels some shared items."
    )


def offset_hidden_from_correlation(
    higher: str, lower: str, difference: float, concordance: float
) -> str:
    return (
        f"Rater {quoted(higher)} scores {difference:.3g} higher than {quoted(lower)} on average, "
        "an offset that Pearson's r cannot see. If the scores themselves must agree, use "
        f"`icc` or `lin_ccc`, which is {concordance:.2f} here."
    )


# Advice for a check that does not pass


def one_label_dominates(label: str, share: float, agreement: float, chance: float) -> str:
    return (
        f"Agreement is {_percent(agreement)}, but {_percent(share)} of the ratings are "
        f"{quoted(label)}, so chance alone would give {_percent(chance)} and the few rare labels "
        "decide the result. The raters have not shown that they agree on those: go over the "
        "guidelines for them, and measure again on items that include more of them."
    )


def _percent(share: float) -> str:
    return f"{share:.0%}" if share < 0.995 else "over 99%"


def few_raters_widen_interval(raters: int) -> str:
    return (
        f"The interval is wide because `model: twoway_random` is about raters in general, of "
        f"whom {raters} say little. More raters would narrow the interval far more than more items."
    )


def leniency_dominates(consistency: float) -> str:
    return (
        "Most of the disagreement is that some raters score higher than others throughout. "
        f"Without that, one rating's ICC would be {consistency:.2f}: align the raters' levels, "
        "and measure again on fresh items."
    )


# The assumptions of `mixed_icc`


def enough_subjects(subjects: int) -> str:
    return f"There are repeated measurements of {counted(subjects, 'subject')}."


def few_subjects(subjects: int, fewest: int) -> str:
    return (
        f"{enough_subjects(subjects)} With fewer than {fewest}, the variance between subjects is "
        "poorly known: rely on the interval, not the estimate."
    )


def positive_variances() -> str:
    return "Both variances are above zero."


def no_variance_within_subjects() -> str:
    return (
        "The variance within subjects is zero: their repeated measurements agree exactly. "
        "Check that they are separate measurements, not copies."
    )


def no_variance_between_subjects() -> str:
    return (
        "The variance between subjects is estimated at zero: they differ no more than one "
        "subject's own measurements do. Check the ids, and the range of subjects sampled."
    )


def negligible_departure() -> str:
    return "The departure from this assumption is too small to matter."


def mean_steady_over_visits(column: str) -> str:
    return f"No sign of a change in the mean over {quoted(column)} that the model leaves out."


def mean_changes_over_visits(column: str, is_trend: bool, share_of_error: float) -> str:
    if is_trend:
        change = f"Scores follow a trend over {quoted(column)}"
    else:
        change = f"The mean score differs from one {quoted(column)} to another"
    return (
        f"{change}, which the model leaves out and so counts as error ({share_of_error:.0%} of "
        "it). If that change is expected, add the column to `fixed_effects`; as a `factor`, each "
        "visit gets a mean."
    )


def spread_steady_over_visits(column: str) -> str:
    return f"No sign that the residual spread changes with {quoted(column)}."


def spread_changes_over_visits(column: str, visit: str, is_wider: bool) -> str:
    return (
        f"The residual spread changes with {quoted(column)}: it is "
        f"{'wider' if is_wider else 'narrower'} at {quoted(visit)}. One ICC then overstates the "
        "reliability of some visits. Check what was done differently there."
    )


def spread_steady_over_levels() -> str:
    return "No sign that the residual spread changes with the level of the score."


def spread_changes_with_level(grows: bool) -> str:
    remedy = " Try the logarithm of the scores." if grows else ""
    return (
        f"The residual spread {'grows' if grows else 'shrinks'} with the level of the score, so "
        f"one error variance does not describe both high and low scorers.{remedy}"
    )


def correlation_steady_over_gaps(column: str) -> str:
    return f"No sign that the correlation changes with the gap in {quoted(column)}."


def correlation_changes_with_gap(column: str, falls: bool) -> str:
    return (
        f"The correlation {'falls' if falls else 'rises'} with the gap in {quoted(column)}: "
        f"measurements far apart are {'less' if falls else 'more'} alike than close ones. The "
        "ICC averages over gaps; keep to the visits whose gap matters to you with `where`."
    )


def clustered(column: str, count: int) -> str:
    return (
        f"The interval allows for items being alike within {count:,} clusters of {quoted(column)}."
    )


def few_clusters(column: str, count: int, effective: float) -> str:
    if count == 1:
        return (
            f"All the items have the same {quoted(column)}, and one cluster shows nothing about "
            "others, so the interval is as wide as it can be. Rate items from more clusters."
        )
    uneven = f", so uneven that they count as {effective:.0f}" if effective < 0.8 * count else ""
    return (
        f"The items come from only {count:,} clusters of {quoted(column)}{uneven}, and the "
        "interval allows for that. More clusters would narrow it most."
    )
