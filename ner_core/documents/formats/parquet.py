"""Parquet: each row is a document."""

from ner_core.documents.document import DocumentOptions, required_columns
from ner_core.documents.formats.base import DocumentFormat, Records, RowGroup
from ner_core.files.listing import StoredFile
from ner_core.files.parquet_records import SUFFIXES, open_parquet, read_parquet
from ner_core.messages import located


class ParquetFormat(DocumentFormat):
    """Split points are row group numbers. Only the columns that the options need are read."""

    name = "parquet"
    suffixes = SUFFIXES

    def records(self, uri: str, options: DocumentOptions, start: int, end: int | None) -> Records:
        with open_parquet(uri) as parquet:
            with located(uri):
                columns = required_columns(parquet.schema_arrow.names, options)
            yield from read_parquet(parquet, columns, start, end)

    def split_points(self, file: StoredFile, options: DocumentOptions, target_bytes: int) -> list[int]:
        points = []
        slice_bytes = 0
        for number, group in enumerate(self.row_groups(file.uri)):
            if slice_bytes >= target_bytes:
                points.append(number)
                slice_bytes = 0
            slice_bytes += group.size
        return points

    def row_groups(self, uri: str) -> list[RowGroup]:
        with open_parquet(uri) as parquet:
            groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
            return [RowGroup(group.num_rows, group.total_byte_size) for group in groups]
