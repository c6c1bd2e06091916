import pyarrow as pa
import pytest

from benchmarks.generated import Recipe, chunks
from topicset.files.writing import write_file


@pytest.fixture(scope="session")
def address(client):
    return client.scheduler.address


@pytest.fixture(scope="session")
def generated():
    """6,000 tagged texts with ids."""
    table = pa.concat_tables(chunks(Recipe(6000, n_topics=12, length=20, n_words=5000)))
    return table.append_column("id", pa.array([f"{row:05}" for row in range(len(table))]))


@pytest.fixture
def write_parts(tmp_path):
    def write_parts(name, table, count, suffixes=(".parquet",)):
        (tmp_path / name).mkdir(exist_ok=True)
        size = -(-len(table) // count)
        for part in range(count):
            path = tmp_path / name / f"part-{part:02}{suffixes[part % len(suffixes)]}"
            write_file(path, [table[part * size : (part + 1) * size]])
        return tmp_path / name

    return write_parts
