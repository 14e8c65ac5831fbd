"""A lazy frame as a table: its patterns if it collapses, and otherwise all its rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from reliability_checks.errors import DataError, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.lazy.engines import EngineError, engine_errors
from reliability_checks.sources.lazy.frame import EngineFrame, NoCollapse
from reliability_checks.sources.lazy.patterns import Patterns, collapse
from reliability_checks.sources.source import Batch, Source
from reliability_checks.sources.table import ITEM_JOINER, Table, keys_of, pattern_name, read_table
from reliability_checks.text import fold

MAX_STREAMED_ROWS = 100_000_000


def read_lazy(frame: EngineFrame, plan: ColumnPlan) -> tuple[Table, int | None]:
    """The table, and the number of patterns in it unless every row was fetched."""
    source = Source(frame.name, [column.heading for column in frame.columns], _stream(frame, 0))
    source = plan.as_named(source)
    keys, chosen = keys_of(source), plan.keys_to_read(source)
    wanted = [at for at, key in enumerate(keys) if key in chosen]
    # Where no check could run, no row is fetched, and the layout says which column is missing.
    rows = frame.count() if _has_columns(plan, {keys[at] for at in wanted}) else 0
    patterns = _patterns(frame, wanted, plan, rows) if rows else None
    if patterns:
        source = _patterns_as_source(source, patterns)
    else:
        source = replace(source, read=_stream(frame, rows))
    table = read_table([source], plan.keys_to_read, plan.ids, plan.verbatim)
    if (fetched := table.count() if patterns else table.size) < rows:
        raise DataError(
            f"{frame.name} had {rows:,} rows, but {fetched:,} when it was read again. "
            "Pass a frame that gives the same rows each time, such as a saved table."
        )
    is_nameless = bool(patterns and patterns.raters_numbered)
    lost_names = is_nameless and not plan.dataset.anonymous
    table = replace(
        table,
        parts=[replace(table.parts[0], place=_place(table, plan))],
        ordered=False,
        raters_numbered=is_nameless,
        findings=(Finding.of("rater_names_not_fetched"),) if lost_names else (),
    )
    return table, patterns.count if patterns else None


def _has_columns(plan: ColumnPlan, keys: set[str]) -> bool:
    items = set(map(fold, plan.item))
    items -= plan.fields
    needs_items = plan.dataset.item or plan.dataset.shape == "long"
    return bool(keys - items) and (items <= keys or not needs_items)


def _patterns(
    frame: EngineFrame, wanted: Sequence[int], plan: ColumnPlan, rows: int
) -> Patterns | None:
    """None if the rows are to be streamed."""
    try:
        if plan.dataset.layout == "table":
            raise NoCollapse("it holds counts of items already")
        if plan.dataset.joined:
            raise NoCollapse("`join` and `manifest` need every item's id")
        if plan.dataset.regions:
            raise NoCollapse("regions are compared one by one")
        if not _engine_can_tell_items_apart(frame, plan):
            raise NoCollapse("a template or the order of its columns names the items")
        with engine_errors(frame.name):
            return collapse(frame, wanted, plan, rows)
    except NoCollapse as error:
        reason = str(error)
    except EngineError as error:
        # Some databases have no lists. A fault in the data itself will show again in the stream.
        reason = f"the engine could not group it ({quoted(str(error.__cause__), 200)})"
    if rows > MAX_STREAMED_ROWS:
        if cluster := plan.dataset.cluster_column:
            reason += f"; items merge only within a {quoted(cluster)}, unless `cluster` is `none`"
        raise DataError(
            f"{frame.name} does not collapse: {reason}. Its {rows:,} rows are past the "
            f"{MAX_STREAMED_ROWS:,} that are fetched to one machine. Check it in parts, or give "
            "checks that need raters, covariates or fine scores a dataset of their own."
        )
    return None


def _engine_can_tell_items_apart(frame: EngineFrame, plan: ColumnPlan) -> bool:
    """Whether each item is a row, or the rows with one id, and no template reads that id."""
    items = set(map(fold, plan.item))
    if not items.isdisjoint({*plan.fields, *map(fold, plan.dataset.extract)}):
        return False
    has_ids = items <= {fold(column.heading) for column in frame.columns}
    return not plan.headings or has_ids or fold(plan.rater) in plan.headings.fields


def _stream(frame: EngineFrame, rows: int) -> Callable[[Sequence[int]], Iterator[Batch]]:
    def read(wanted: Sequence[int]) -> Iterator[Batch]:
        if rows:
            with engine_errors(frame.name):
                query = frame.query.select(
                    **{f"cell{at}": frame.columns[at].cells for at in wanted}
                )
            yield from frame.batches(query, rows)

    return read


def _patterns_as_source(source: Source, patterns: Patterns) -> Source:
    return replace(
        source,
        frequency=patterns.frequency.astype(float),
        read=lambda wanted: iter([[patterns.columns[at] for at in wanted]]),
    )


def _place(table: Table, plan: ColumnPlan) -> Callable[[int], str]:
    """An engine's rows have no numbers, so a row is known by its item."""
    ids = [table.columns[key] for key in map(fold, plan.item) if key in table.columns]
    frequency = table.frequency

    def place(row: int) -> str:
        if not (name := ITEM_JOINER.join(column.text(row) for column in ids)):
            return "a row with no item id"
        copies = 1 if frequency is None else frequency[row]
        return f"item {quoted(name)}" if copies == 1 else pattern_name(quoted(name), copies)

    return place
