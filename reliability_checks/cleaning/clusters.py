"""The cluster of each item, from the column that groups items which are not independent."""

import numpy as np
import pyarrow.compute as pc

from reliability_checks.cleaning.duplicates import UsableRows
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.codes import Ints, Mask
from reliability_checks.errors import DataError, quoted
from reliability_checks.ratings import Names
from reliability_checks.sources.column import Column
from reliability_checks.text import fold


def clusters_of(
    rows: RatingRows, item: Ints, n_items: int, usable: UsableRows, spec: CleaningSpec
) -> Names | None:
    """Beside each item, its cluster's name. `item` has a code for each row."""
    name = spec.dataset.cluster_column
    # A slice of one cluster speaks of that cluster alone.
    if name is None or fold(name) in map(fold, spec.by):
        return None
    column = rows.column(name)
    is_part_of_id = fold(name) in map(fold, spec.dataset.item)
    if not (is_part_of_id or spec.dataset.case_sensitive):
        column = Column(column.codes, pc.utf8_lower(column.values)).distinct()
    cluster = np.empty(n_items, dtype=np.int32)
    cluster[item] = column.codes
    if not is_part_of_id:
        if (blank := column.rows_with(column.is_blank)) is not None:
            # A sheet may name the cluster on only one of an item's rows.
            cluster[item[~blank]] = column.codes[~blank]
            _refuse_blank(rows, column.is_blank[cluster[usable.item]], usable, name)
        _refuse_two_clusters(rows, column, cluster[item], name)
    return column.names.take(cluster)


def _refuse_blank(rows: RatingRows, is_blank: Mask, usable: UsableRows, name: str) -> None:
    if is_blank.any():
        row = usable.row_of(int(is_blank.argmax()))
        raise DataError(
            f"{rows.locate(row)}: item {quoted(rows.item.text(row))} has no {quoted(name)}, so "
            "its `cluster` is not known. Fill it in; an item that stands alone needs a name of "
            "its own."
        )


def _refuse_two_clusters(rows: RatingRows, column: Column, settled: Ints, name: str) -> None:
    differs = column.codes != settled
    if differs.any():
        differs &= ~column.is_blank[column.codes] & ~rows.item.is_blank[rows.item.codes]
    if differs.any():
        row = int(differs.argmax())
        raise DataError(
            f"{rows.locate(row)}: item {quoted(rows.item.text(row))} is in two clusters: its "
            f"{quoted(name)} is {quoted(column.text(row))} here, and "
            f"{quoted(column.names[settled[row]])} in another row. Correct one; or, if ids start "
            f"again in each cluster, list {quoted(name)} first in `item`."
        )
