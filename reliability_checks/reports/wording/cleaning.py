"""What reading and cleaning left out, or could not be sure of."""

from collections.abc import Mapping, Sequence

from reliability_checks.errors import counted, listed, quoted


def rater_names_not_fetched() -> str:
    return (
        "The engine merged items without their raters' names, so raters were not counted, "
        "diagnosed or checked for copying. A check with `per: rater` keeps the names."
    )


def summaries_dropped(names: Sequence[str], more: int) -> str:
    shown = listed(names) + (f" and {more:,} more" if more else "")
    return f"Left out as a summary of the other ratings: {shown}."


def column_not_in_file(file: str, column: str) -> str:
    return f"{file} has no column {quoted(column)}, which other files have."


def filter_matches_nothing(column: str, values: Sequence[str]) -> str:
    return f"`where` names {listed(values)}, which {quoted(column)} never holds."


def invalid_dropped(ratings: int, examples: Sequence[str], more: int) -> str:
    shown = listed(examples) + (f" and {more:,} more" if more else "")
    return f"Dropped as invalid: {counted(ratings, 'rating')} ({shown})."


def idle_raters(raters: Sequence[str], more: int) -> str:
    return f"No ratings at all from {listed(raters)}{f' and {more:,} more' if more else ''}."


def empty_cells_are_missing() -> str:
    return (
        "Empty cells count as no rating. If they mean that no label applies, "
        'add `recode: {"": "[]"}`.'
    )


def summary_headings_kept(names: Sequence[str]) -> str:
    return f"Counted as an item, since it does not sum up the others: {listed(names)}."


def column_is_no_rater(column: str) -> str:
    return (
        f"Column {quoted(column)} holds the raters' own values, but was not counted as a rater "
        "because a check names it. If it is one, list the raters' columns as `raters`."
    )


def filtered_column_is_rater(column: str) -> str:
    return (
        f"Column {quoted(column)} holds the raters' labels and was counted as a rater, though "
        "another check's `where` names it. If it is none, list the raters' columns as `raters`."
    )


def sheets_not_read(file: str, sheets: Sequence[str]) -> str:
    return f"Not read as a rater, being hidden or without the columns: {listed(sheets)} in {file}."


def not_in_regions(counts: Mapping[str, int]) -> str:
    found = ", ".join(counted(count, what) for what, count in counts.items())
    return f"In the export, but not compared: {found}."


def regions_from_a_model(file: str, kept: int, regions: int) -> str:
    return (
        f"In {file}, a model drew {kept:,} of {counted(regions, 'region')}, and the rater left "
        "them as they were. Raters who start from the same suggestions agree more than they "
        "would alone: have some items marked without them."
    )


def file_marks_nothing(file: str) -> str:
    return (
        f"{file} has no span at all, and counts as a rater who saw every text and marked nothing. "
        "If that user did not annotate, list the others as `raters`."
    )


def counts_not_read(columns: Sequence[str]) -> str:
    return (
        f"Left out, since `categories` does not list it: {listed(columns)}. "
        "If it counts a label, add that."
    )


def ids_not_rated(
    file: str, count: int, ids: int, examples: Sequence[str], rated: str | None
) -> str:
    hint = f" (the ratings spell one as {quoted(rated)})" if rated else ""
    return (
        f"{count:,} of the {counted(ids, 'id')} in {file} {'is' if count == 1 else 'are'} not "
        f"among the ratings: {listed(examples, total=count)}{hint}."
    )


def ids_not_listed(file: str, count: int, examples: Sequence[str]) -> str:
    return f"{file} lacks {counted(count, 'rated item')}: {listed(examples, total=count)}."


def joined_ids_nearly_match(file: str, count: int, example: str, rated: str) -> str:
    return (
        f"{counted(count, 'id')} would match but for letter case, zeros, an extension or a folder, "
        f"as {quoted(example)} in {file} would match the rated {quoted(rated)}."
    )
