"""Parquet files."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet

from reliability_checks.errors import DataError
from reliability_checks.sources.frames import flattened
from reliability_checks.sources.source import (
    ARROW_BATCH_ROWS,
    Batch,
    InputFile,
    Request,
    Source,
)
from reliability_checks.sources.table import refuse_too_many_rows


def open_parquet(file: InputFile, request: Request) -> Source:
    def damaged(error: Exception) -> DataError:
        return DataError(f"{file.name} is not a whole Parquet file ({error}). Get it again.")

    try:
        parquet = pyarrow.parquet.ParquetFile(file.path, page_checksum_verification=True)
        names = flattened(pa.Table.from_batches([], parquet.schema_arrow)).column_names
    except (pa.ArrowException, OSError, ValueError) as error:
        raise damaged(error) from None

    refuse_too_many_rows(file.name, parquet.metadata.num_rows)

    def read(wanted: Sequence[int]) -> Iterator[Batch]:
        chosen = [names[at] for at in wanted]
        try:
            for batch in parquet.iter_batches(ARROW_BATCH_ROWS, columns=chosen, use_threads=False):
                table = flattened(pa.Table.from_batches([batch]))
                yield [table[name].combine_chunks() for name in chosen]
        except (pa.ArrowException, OSError) as error:
            raise damaged(error) from None

    return Source(file.name, names, read)
