"""Writers of document files: each turns a list of {"id": …, "text": …} into a file's content."""

import csv
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq


def as_table(records, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(
        [("id", "text"), *map(dict.values, records)]
    )
    return text.getvalue()


def as_parquet(records, **options):
    pq.write_table(pa.Table.from_pylist(records), content := io.BytesIO(), **options)
    return content.getvalue()


WRITERS = {
    "a.jsonl": lambda records: "\n".join(json.dumps(record, ensure_ascii=False) for record in records),
    "a.json": lambda records: json.dumps(records, indent=1),
    "a.csv": lambda records: as_table(records, ","),
    "semicolons.csv": lambda records: as_table(records, ";"),
    "a.tsv": lambda records: as_table(records, "\t"),
    "a.parquet": as_parquet,
    "a.parquet.gz": lambda records: gzip.compress(as_parquet(records)),
}
