"""The rules of `replicate`, `between` and `transform`. Each yields a key and its fault."""

from collections.abc import Iterator

from reliability_checks.config.models import Check, Dataset
from reliability_checks.errors import quoted
from reliability_checks.text import fold


def replicate_faults(dataset: Dataset) -> Iterator[tuple[str, str]]:
    if not (name := dataset.replicate):
        return
    if dataset.anonymous or dataset.shape in ("counts", "table", "lists"):
        yield "replicate", "`replicate` needs to know whose each rating is. Name the raters."
    roles = {
        "item": dataset.item or ("item",),
        "rater": (dataset.rater or "rater",),
        "rating": (dataset.rating or "rating",),
    }
    for role, columns in roles.items():
        if fold(name) in map(fold, columns):
            yield "replicate", f"{quoted(name)} is the `{role}` column. Give it only one role."


def study_faults(check: Check, dataset: Dataset) -> Iterator[tuple[str, str]]:
    if check.transform and (check.kind_in(dataset) != "scores" or check.metric != "interval"):
        yield "transform", "`transform` is for scores. Remove it, or use a statistic such as icc."
    if check.between and check.definition.raters == "ignored":
        yield "between", f"{check.statistic} compares visits. Use icc, or remove `between`."
    elif check.between and not dataset.replicate:
        advice = f"Name the column that numbers them as `replicate` in {quoted(check.dataset)}."
        yield "between", f"`between` needs replicates. {advice}"
    elif check.is_intra_rater and (check.held_against or check.per == "pair"):
        yield (
            "between",
            "`between: replicates` compares each rater with themself, so it takes no reference "
            "and no `per: pair`. For a result for each rater, use `per: rater`.",
        )
    sees_all = dataset.replicate and (check.is_intra_rater or check.uses_every_replicate)
    if sees_all and check.skip_under and check.per in ("rater", "pair"):
        yield (
            "skip_under",
            f"With replicates, a small {check.per}'s slice cannot be judged together with "
            "others. Remove `skip_under`, and leave such raters out with `raters`.",
        )
