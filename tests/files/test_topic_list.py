import pandas as pd
import pyarrow as pa
import pytest

from topicset import InputError
from topicset.files.topic_list import TopicList, as_topic_list
from topicset.files.writing import write_file

NAMES = TopicList(["Wrong label", "Late, lost"], ["Wrong label", "Late, lost"], ["", ""])
FULL = TopicList(["1", "02"], ["Billing", "Delivery"], ["charges, invoices", ""])
URIS = ["http://example.org/1", "http://example.org/2"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("list.txt", "Wrong label\r\n\r\n Late, lost \r\n", NAMES),
        ("list.txt", "Topics\nWrong label\n", TopicList(["Wrong label"], ["Wrong label"], [""])),
        ("list.csv", 'Wrong label\n"Late, lost"\n', NAMES),
        ("list.csv", '\ufeffTopic name\nWrong label\n"Late, lost"\n', NAMES),
        ("list.csv", 'name,size\nWrong label,4\n,\n"Late, lost",2\n', NAMES),
        ("list.csv", "Parent ID;Topic ID;Topic;Description\n9;1;Billing;charges, invoices\n9;02;Delivery;\n", FULL),
        ("list.tsv", "Our codes\n\ncode\tlabel\tdefinition\n1\tBilling\tcharges, invoices\n02\tDelivery\t\n", FULL),
        (
            "list.jsonl",
            '{"id":"1","name":"Billing","keywords":["charges","invoices"]}\n{"id":"02","name":"Delivery"}',
            FULL,
        ),
        ("vocab.tsv", f'<{URIS[0]}>\t"ice" age\t1.1\n{URIS[1]}\tb\n', TopicList(URIS, ['"ice" age', "b"], ["", ""])),
        (
            "subjects.csv",
            f"uri,notation,label_en,label_fi\n{URIS[0]},,cats,kissat\nhttp://gone,,,\n{URIS[1]},4,dogs,koirat\n",
            TopicList(URIS, ["cats", "dogs"], ["kissat", "koirat"]),
        ),
    ],
)
def test_a_list_is_read_as_people_write_it(write, name, content, expected):
    assert as_topic_list(write(name, content)) == expected


def test_a_workbook_and_a_frame_are_lists_too(tmp_path):
    table = pa.table({"id": [1, 2], "name": ["Billing", "Delivery"]})
    write_file(tmp_path / "list.xlsx", [table])
    expected = TopicList(["1", "2"], ["Billing", "Delivery"], ["", ""])
    assert [as_topic_list(value) for value in (tmp_path / "list.xlsx", table, table.to_pandas())] == [expected] * 3


def test_names_and_descriptions_may_be_given_in_python():
    assert as_topic_list(pd.Series(NAMES.names)) == NAMES
    assert as_topic_list({3: "cats", 4: None}) == TopicList([3, 4], ["3", "4"], ["cats", ""])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("list.csv", "Billing,charges\nDelivery,parcels\n", "needs a header, with a column called name"),
        ("list.csv", "name\nBilling\nBilling\n", "has 'Billing' twice"),
        ("list.csv", "name,description\n", "has no topics"),
        ("vocab.ttl", "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .", "SKOS is not read"),
    ],
)
def test_a_list_that_cannot_be_used_names_the_file_and_the_cause(write, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        as_topic_list(write(name, content))


def test_a_tag_may_give_the_id_or_the_name_unless_two_topics_share_it():
    listed = TopicList(["1", "2", "3"], ["Late delivery", "Other", "Other"], [""] * 3)
    expected = {1: "1", "late_delivery": "1", "Other": "Other", "new": "new"}
    assert listed.spellings(expected) == expected
