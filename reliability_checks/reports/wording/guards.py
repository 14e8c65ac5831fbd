"""What could fake a pass, and how to settle it."""

from collections.abc import Sequence

from reliability_checks.errors import counted, listed, quoted

_IF_COPIED = "If one was copied, the estimate is too high."


def far_scores(values: Sequence[str], distinct: int, ratings: int, first_item: str) -> str:
    where = _occurrences(values, distinct, ratings, first_item)
    return f"There are scores far outside the rest: {where}."


def no_answer_marks(values: Sequence[str], distinct: int, ratings: int, first_item: str) -> str:
    where = _occurrences(values, distinct, ratings, first_item)
    return f"There are labels that look like no answer: {where}."


def rare_labels(values: Sequence[str], distinct: int, ratings: int, first_item: str) -> str:
    where = _occurrences(values, distinct, ratings, first_item)
    return f"There are labels that are hardly used: {where}."


def _occurrences(values: Sequence[str], distinct: int, ratings: int, first_item: str) -> str:
    place = f"{counted(ratings, 'rating')}, the first in item {quoted(first_item)}"
    return f"{listed(values, total=distinct)} ({place})"


def declare_missing() -> str:
    return (
        "If they mean no rating, list them under `missing`; "
        "if they are real, declare `range` or `categories`."
    )


def declare_labels() -> str:
    return "Each label lowers the chance term, so list the real ones under `categories`."


def unanswered(count: int, asked: int, item: str | None) -> str:
    first = "" if item is None else f", the first in item {quoted(item)}"
    return (
        f"{count:,} of {counted(asked, 'rating')} {'is' if count == 1 else 'are'} blank, skipped, "
        f"invalid or absent{first}."
    )


def answer_them() -> str:
    return "Leaving out the hard items makes the rest look better, so have them rated."


def extra_ratings_on_disputes(items: int, usual: int) -> str:
    return (
        f"{counted(items, 'item')} got more than the usual {counted(usual, 'rating')}, and they "
        "are mostly those that had gone badly."
    )


def leave_out_arbitration() -> str:
    return (
        "A rating that settles a dispute sides with one party, which looks like agreement. "
        "Check only the ratings that every item got: choose them with `raters` or `where`."
    )


def disputes_redone(items: int) -> str:
    return f"{counted(items, 'item')} were rated again, mostly those that had gone badly."


def measure_afresh() -> str:
    return (
        "A second try at those alone raises the result even if nobody has improved. "
        "Measure on fresh items, or set `duplicates: first`."
    )


def ids_nearly_match(count: int, example: Sequence[str]) -> str:
    return (
        f"{counted(count, 'item id')} would match another but for letter case, zeros, an extension "
        f"or a folder, as {quoted(example[1])} would match {quoted(example[0])}."
    )


def spell_ids_alike() -> str:
    return "Their ratings were not compared. If they are the same items, spell the ids alike."


def spell_joined_ids_alike() -> str:
    return "Their columns were not joined. If they are the same items, spell the ids alike."


def items_not_ordered(count: int) -> str:
    return f"The manifest does not list {counted(count, 'rated item')}."


def order_or_remove() -> str:
    return "Add them to the manifest if you ordered them, and otherwise leave them out."


def numbers_may_be_codes(column: str, count: int) -> str:
    return f"{quoted(column)} holds {count} whole numbers, and was fitted as a slope."


def declare_fixed_effect(column: str) -> str:
    return (
        f"If they only name groups, write `fixed_effects: {{{column}: factor}}`; "
        f"if they are amounts, `{{{column}: number}}`."
    )


def identical_ratings(
    raters: Sequence[str], items: int, identical: int, others_agreement: float | None
) -> str:
    share = "all" if identical == items else f"{identical:,} of"
    found = f"{_both(raters)} gave identical ratings to {share} {items:,} shared items"
    if others_agreement is not None:
        found += f", against {others_agreement:.0%} for other pairs"
    return f"{found}. {_IF_COPIED}"


def identical_files(raters: Sequence[str]) -> str:
    return f"The files of {_both(raters)} are the same, byte for byte. {_IF_COPIED}"


def raters_never_differ(items: int) -> str:
    return (
        f"No two raters differ on any of {items:,} shared items. "
        "If the ratings were copied, the estimate means nothing."
    )


def ask_about_copies() -> str:
    return "Find out whether they worked apart. If not, have someone else rate the items."


def _both(raters: Sequence[str]) -> str:
    return f"{quoted(raters[0])} and {quoted(raters[1])}"


def unchecked_raters(raters: Sequence[str], count: int) -> str:
    names = listed(raters, total=count)
    return f"Nobody else rated any item of {names}, so their work was not checked."
