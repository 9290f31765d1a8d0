"""Reading a Parquet file in small batches."""

import pyarrow as pa
import pyarrow.parquet as pq

from ner_core.io.files.parquet_records import open_parquet, read_batches


def test_a_long_text_that_is_stored_once_for_many_rows_is_read_in_small_batches(tmp_path):
    path = str(tmp_path / "repeated.parquet")
    pq.write_table(pa.table({"text": ["word " * 3000] * 1000}), path)
    with open_parquet(path) as file:
        batches = [batch for _, batch in read_batches(file, ["text"], 0, None)]
    assert sum(map(len, batches)) == 1000
    assert max(batch.nbytes for batch in batches) < 4 << 20
