import json
from functools import reduce

import numpy as np
import pytest

from topicset import InputError, read
from topicset.files.corrections import tagged_rows, with_corrections


@pytest.mark.parametrize(
    "header", ["Text,Tags", " body , labels ", "Description,Categories", "Ticket text,Ticket tags", "Meldung,topics"]
)
def test_headers_are_found_and_shown(write, header):
    dataset = read(write("a.csv", f"{header}\nthe parcel is late,a\nthe bill is wrong,b\n"))
    assert (dataset.texts, dataset.topics) == (["the parcel is late", "the bill is wrong"], [["a"], ["b"]])
    assert [dataset.found["text"], dataset.found["topics"]] == header.split(",")


@pytest.mark.parametrize("date", ["Sun, {} Sep 2020 12:19:01 +0200", "March {}, 2026", "Monday {} March 2026 9:30 PM"])
def test_dates_in_words_are_not_taken_for_the_text(write_rows, date):
    rows = [{"when": date.format(day), "entry": f"We may march on day {day}"} for day in range(1, 9)]
    dataset = read(write_rows("a.csv", rows))
    assert dataset.texts == [row["entry"] for row in rows]
    assert not dataset.notices


def test_subject_and_body_are_both_the_text(write):
    path = write("a.csv", "subject,body,tags\nLate,Where is it?,a\n")
    assert read(path).texts == ["Late\nWhere is it?"]
    assert read(path, text="BODY").texts == ["Where is it?"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("body,description,tags\nx,y,a", {}, "'body' or 'description'.*--text"),
        ("text,tags,labels\nx,a,b", {}, "'tags' or 'labels'.*--topics"),
        ("a,b\nx,y", {}, "'a', 'b'.*--text"),
        ("text,tags\nx,a", {"topics": "labels"}, "no column 'labels'.*'text', 'tags'"),
        ("my parcel has still not come\nthe bill is quite wrong", {}, "may be a text or a header"),
        ("", {}, "empty"),
    ],
)
def test_doubt_lists_the_columns_and_the_flag(write, content, options, message):
    with pytest.raises(InputError, match=message):
        read(write("a.csv", content), **options)


def topics_of(write, cells, **options):
    lines = (json.dumps({"text": f"text {row}", "topics": cell}) for row, cell in enumerate(cells))
    return read(write("a.jsonl", "\n".join(lines)), **options).topics


@pytest.mark.parametrize(
    "cell",
    ["a, b c", "a; b c", "a|b c", '["a","b c"]', "['a', 'b c']", "['a' 'b c']", "[a, b c]", ["a", "b c"], "a;b c;a;"],
)
def test_ways_to_write_a_set(write, cell):
    assert topics_of(write, [cell, "a", ["b c"]]) == [["a", "b c"], ["a"], ["b c"]]


def test_separators_may_differ_between_rows_without_splitting_names(write):
    assert topics_of(write, ["a; b", "b, a"]) == [["a", "b"], ["b", "a"]]
    assert topics_of(write, ["Food, drink; 🚚", "Food, drink"]) == [["Food, drink", "🚚"], ["Food, drink"]]
    assert topics_of(write, ["Food, drink"], separator="none") == [["Food, drink"]]
    assert topics_of(write, ["a b"], separator="space") == [["a", "b"]]


def test_spellings_of_one_topic_are_merged(write):
    assert (
        topics_of(write, ["Billing", "billing ", "Billing", "cafe\u0301", "CAFÉ"]) == [["Billing"]] * 3 + [["café"]] * 2
    )


def test_an_empty_cell_is_untagged_and_an_empty_list_is_no_topic(write):
    cells = ["", None, "?", "[]", [], 1, "01"]
    assert topics_of(write, cells) == [None, None, None, [], [], ["1"], ["01"]]
    assert topics_of(write, cells, empty_is_no_topic=True)[:3] == [[], [], []]


@pytest.mark.parametrize("cell", ['["a", "b"', [["a"]], {"a": 0.7}, '{"name": "\\ud800"}', '{"choices": ["a"'])
def test_a_malformed_set_is_refused(write, cell):
    with pytest.raises(InputError, match="the topics"):
        topics_of(write, [cell])


def test_one_column_for_each_topic(write):
    path = write("a.csv", "id,text,billing,late\n1,x,1,0\n2,y,TRUE,1\n3,z,0,0\n4,w,,\n")
    assert read(path).topics == [["billing"], ["billing", "late"], [], None]


def test_numbered_topic_columns(write):
    assert read(write("a.csv", "text,Tag 1,Tag 2\nx,a,b\ny,b,\nz,,\n")).topics == [["a", "b"], ["b"], None]


def test_added_columns_are_topics_only_when_named(write):
    path = write("a.csv", "text,predicted_topics,probabilities,needs_review,group\nx,a,1,true,1\n")
    assert read(path).topics is None
    assert read(path, topics="predicted_topics").topics == [["a"]]


@pytest.mark.parametrize(
    "content",
    [
        'id,a,b,note\n1,1234.5,-2,x\n2,,3e2,y\n3,"2,000.25",NA,z\n',
        "ID;a;b;note\n1;1.234,5;-2;x\n2;;300;y\n3;2 000,25;;z\n",
        "a,b\n$1234.5,(2)\n#DIV/0!,３００\n2'000.25,-\n",
        "1234.5,-2\n,300\n2000.25,\n",
    ],
)
def test_numeric_tables(write, content):
    expected = [[1234.5, -2], [np.nan, 300], [2000.25, np.nan]]
    assert np.array_equal(read(write("a.csv", content)).features, expected, equal_nan=True)


@pytest.mark.parametrize(("other", "expected"), [("0,5", [1234, 2]), ("0.5", [1.234, 2])])
def test_a_point_before_three_digits_is_read_as_the_other_columns_suggest(write, other, expected):
    assert read(write("a.csv", f"a;b\n1.234;{other}\n2;1\n")).features[:, 0].tolist() == expected


@pytest.mark.parametrize("word", ["twelve", "inf"])
def test_a_word_among_numbers_is_named(write, word):
    with pytest.raises(InputError, match=rf"'b'.*'{word}'"):
        read(write("a.csv", "a,b\n" + "1.5,2\n" * 9 + f"1,{word}\n"))


def test_a_later_file_corrects_an_earlier_one(write):
    first = read(write("a.csv", "id,text,tags\n1,same,a\n2,same,a\n3,other,a\n4,third,a\n"))
    with_ids = read(write("b.csv", "id,text,tags\n2,same,b\n3,other,\n5,new,c\n"))
    without = read(write("c.csv", "text,tags\nthird ,[]\n"))
    corpus = reduce(with_corrections, map(tagged_rows, [first, with_ids, without]))
    assert corpus.texts == ["same", "same", "other", "third", "new"]
    assert corpus.topics == [["a"], ["b"], ["a"], [], ["c"]]
    assert (corpus.corrected, corpus.untagged, corpus.conflicts()) == (2, 1, [[0, 1]])


def test_a_table_of_numbers_is_not_taken_for_texts(write):
    rows = "".join(f"North Street Shop {letter},{row}.5,2,3.5\n" for row, letter in enumerate("abc"))
    assert read(write("a.csv", f"store,x,y,z\n{rows}")).layout.features == ["x", "y", "z"]
    assert read(write("b.csv", f"comment,x,y,z\n{rows}"), text="none").layout.features == ["x", "y", "z"]
