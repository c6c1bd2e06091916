"""Whole files as other tools export them: their headers, their columns, and the formats that are refused."""

import csv
import io
import json
from pathlib import Path

import pandas as pd
import pytest

from topicset import InputError, read

CASES = Path(__file__).parent / "cases"
TEXTS = [
    "The hose drips at the tap end",
    "The pump hums and the tank drips",
    "The mower rattles when it starts",
    "The shears came with a rusty blade",
    "The barrel is rusty and it drips",
    "The rusty gate squeaks and the pipe drips",
]
RIGHT = [["leak"], ["leak", "noise"], ["noise"], ["rust"], ["leak", "rust"], ["leak", "noise", "rust"]]
NAMES = ["leak", "noise", "rust"]
JOINED = [", ".join(names) for names in RIGHT]
ONE_EACH = [[names[place] if place < len(names) else "" for names in RIGHT] for place in range(3)]
TITLES = [f"Trouble number {word}" for word in ("one", "two", "three", "four", "five", "six")]
PEOPLE = [f"{name}, Ann Marie; Roe, John" for name in ("Abe", "Bell", "Cole", "Dean", "Earl", "Fay")]
NOTES = [f"sent a new {part} to the customer by post" for part in ("hose", "pump", "belt", "blade", "lid", "hinge")]
IDS = [str(100 + 7 * row) for row in range(6)]
DATES = [f"2026-03-0{day} 10:00:00" for day in range(1, 7)]
BOTH = [f"{title}\n{text}" for title, text in zip(TITLES, TEXTS, strict=True)]
QUESTION = "What went wrong with your tool?"

# Each is the header rows, the columns under them, and the right texts.
EXPORTS = {
    "jira": (
        [
            [
                "Summary",
                "Issue key",
                "Status Category",
                "Labels",
                "Labels",
                "Labels",
                "Description",
                "Comment",
                "Comment",
            ]
        ],
        [TITLES, IDS, ["Done"] * 6, *ONE_EACH, TEXTS, NOTES, NOTES],
        BOTH,
    ),
    "jira through pandas": ([["Summary", "Labels", "Labels.1", "Labels.2"]], [TEXTS, *ONE_EACH], TEXTS),
    "a header over three columns": ([["text", "Tags", "", ""]], [TEXTS, *ONE_EACH], TEXTS),
    "a note beside the topics": ([["text", "Tags", ""]], [TEXTS, JOINED, ["", "check", "", "", "", ""]], TEXTS),
    "github": ([["number", "title", "body", "comments", "labels"]], [IDS, TITLES, TEXTS, IDS, JOINED], BOTH),
    "servicenow": (
        [["number", "short_description", "description", "close_notes", "category"]],
        [IDS, TITLES, TEXTS, NOTES, JOINED],
        BOTH,
    ),
    "helpdesk": ([["Ticket Subject", "Ticket Description", "Tags"]], [TITLES, TEXTS, JOINED], BOTH),
    "summary and details": ([["Summary", "Reporter", "Details", "Tags"]], [TITLES, PEOPLE, TEXTS, JOINED], BOTH),
    "titles and authors": ([["Title", "Authors", "Tags"]], [TEXTS, PEOPLE, JOINED], TEXTS),
    "zotero": (
        [["Key", "Author", "Title", "Publication Title", "Abstract Note", "Notes", "Manual Tags", "Automatic Tags"]],
        [IDS, PEOPLE, TITLES, PEOPLE, TEXTS, NOTES, JOINED, [""] * 6],
        BOTH,
    ),
    "citations": ([["Authors", "Article Title", "Abstract", "Author Keywords"]], [PEOPLE, TITLES, TEXTS, JOINED], BOTH),
    "annif": (
        [["document_id", "text", "subject_uris"]],
        [IDS, TEXTS, [" ".join(f"<{name}>" for name in names) for names in RIGHT]],
        TEXTS,
    ),
    "qualtrics": (
        [
            ["StartDate", "Status", "Finished", "ResponseId", "Q1", "Q1 - Topics"],
            ["Start Date", "Response Type", "Finished", "Response ID", QUESTION, "Q1 - Topics"],
        ],
        [DATES, ["0"] * 6, ["1", "0"] * 3, [f"R_{number}x" for number in IDS], TEXTS, JOINED],
        TEXTS,
    ),
    "codes over questions": ([["id", "Q1", "Tags"], ["Respondent", QUESTION, "Assigned"]], [IDS, TEXTS, JOINED], TEXTS),
    "names under codes": ([["V1", "Q1", "Q2"], ["Respondent", QUESTION, "Topics"]], [IDS, TEXTS, JOINED], TEXTS),
    "surveymonkey": (
        [["Respondent ID", "Start Date", QUESTION, "Tags", "", ""], ["", "", "Open-Ended Response", *NAMES]],
        [IDS, DATES, TEXTS, *([name * (name in names) for names in RIGHT] for name in NAMES)],
        TEXTS,
    ),
    "surveymonkey, one question": (
        [["Respondent ID", QUESTION, "Tags"], ["", "Response", ""]],
        [IDS, TEXTS, JOINED],
        TEXTS,
    ),
    "a question about a topic": ([["Time", "Tell us more about this topic", "Tags"]], [DATES, TEXTS, JOINED], TEXTS),
    "a semicolon in a header": ([["Text (short; plain)", "Tags"]], [TEXTS, ["; ".join(n) for n in RIGHT]], TEXTS),
}


def saved(folder, suffix, rows):
    path = folder / f"a.{suffix}"
    if suffix == "xlsx":
        typed = [[int(cell) if cell.isdecimal() else cell or None for cell in row] for row in rows]
        pd.DataFrame(typed, dtype=object).to_excel(path, header=False, index=False)
    else:
        with path.open("w", newline="") as file:
            csv.writer(file, delimiter="\t" if suffix == "tsv" else ",").writerows(rows)
    return path


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize("tool", EXPORTS)
def test_texts_and_topics_are_found(tmp_path, tool, suffix):
    headers, columns, texts = EXPORTS[tool]
    dataset = read(saved(tmp_path, suffix, [*headers, *zip(*columns, strict=True)]))
    assert (dataset.texts, dataset.topics) == (texts, RIGHT)
    assert dataset.row_numbers[0] == len(headers) + 1


def test_a_named_header_is_read_wherever_it_is_repeated():
    assert read(CASES / "jira-repeated-labels.csv", topics="labels").topics == RIGHT


def test_parts_may_repeat_a_header_more_or_less_often(write, tmp_path, cli):
    write("parts/1.csv", "text,Labels,Labels\n" + "it drips and hums,leak,noise\n" * 3)
    write("parts/2.csv", "text,Labels,Labels,Labels\n" + "it does it all,leak,noise,rust\n" * 3)
    write("parts/3.csv", "text,Labels\n" + "it drips,leak\n" * 3)
    assert read(tmp_path / "parts").topics[::3] == [NAMES[:2], NAMES, NAMES[:1]]
    assert "Learnt 3 topics from 9 documents" in cli("train", "parts", "-o", "model").err


def test_prose_that_is_left_out_is_named(tmp_path):
    headers, columns, _ = EXPORTS["servicenow"]
    [notice] = read(saved(tmp_path, "csv", [*headers, *zip(*columns, strict=True)])).notices
    assert notice.startswith("Left out 1 column of prose ('close_notes').")
    assert read(CASES / "zotero-abstract-note.csv").texts[0] == "Garden study one\nThe hose drips at the tap end"


def test_two_long_columns_beside_a_title_are_ambiguous(tmp_path):
    path = saved(tmp_path, "csv", [("Title", "Details", "Resolution"), *zip(TITLES, TEXTS, NOTES, strict=True)])
    with pytest.raises(InputError, match=r"'Details' or 'Resolution'.*--text"):
        read(path)


def test_a_text_inside_an_object(write):
    tasks = [
        {"id": 7 * row, "annotations": [{"result": [{"value": {"choices": names}}]}], "data": {"text": text, "n": 1}}
        for row, (text, names) in enumerate(zip(TEXTS, RIGHT, strict=True))
    ]
    dataset = read(write("a.json", json.dumps(tasks)))
    assert (dataset.texts, dataset.topics) == (TEXTS, RIGHT)


@pytest.mark.parametrize(
    "content",
    [
        "id,text,topics\nabc,first text,question\n2,second text,a\n3,third text,a\n",
        "id,score,text,topics\n,,no id and no score,a\n2,5,second text,a\n3,4,third text,a\n",
        "id,age,size,text\n1,unknown,n.a.,one text\n2,5,3,second text\n3,4,3,third text\n",
        "text,billing,late\nboth at once,billing,late\nonly one,billing,\nthe other,,late\n",
        "text,topics\nWhy?,label\nit drips,a\nit hums,b\n",
    ],
)
def test_an_odd_first_row_is_still_a_document(write, content):
    assert len(read(write("a.csv", content))) == 3


@pytest.mark.parametrize(
    ("content", "n_rows"),
    [
        ((CASES / "unnamed-columns.csv").read_text(), 6),
        ("Meldung,,\nmeine Karte ist weg,dringend,Tisch 1\ndie Karte geht nicht mehr,normal,Tisch 2\n", 2),
        ("Export\n\nMeldung,\nKarte ist weg,\nKarte geht nicht,\nwo ist mein Geld,a\nich brauche eine PIN,b\n", 4),
        ("Export,,\nMeldung,Stufe,Tisch\nmeine Karte ist weg,hoch,1\ndie Karte geht nicht,normal,2\n", 2),
        ("Export,,\nvom Montag,,\nLand,2020,2021\nNord,1500,1600\nSued,1700,1800\n", 2),
    ],
)
def test_columns_that_only_later_rows_fill(write, content, n_rows):
    assert len(read(write("a.csv", content))) == n_rows


@pytest.mark.parametrize(("name", "n_rows"), [("unnamed-columns.csv", 6), ("stray-quotes.tsv", 4)])
def test_tag_writes_every_row(cli, model, name, n_rows):
    delimiter = "\t" if name.endswith("tsv") else ","
    written = list(csv.reader(io.StringIO(cli("tag", model, CASES / name).out), delimiter=delimiter))
    lines = [line.split(delimiter) for line in (CASES / name).read_text().splitlines()]
    assert [row[: len(lines[0])] for row in written] == lines
    assert len(written) == 1 + n_rows


def test_a_tsv_with_real_quoting_keeps_its_line_breaks(write):
    assert read(write("a.tsv", 'id\ttext\n1\t"two\nlines"\n2\tnext\n')).texts == ["two\nlines", "next"]


@pytest.mark.parametrize(
    "content",
    [
        "id,text,Notes; other\n1,a; b,x\n2,c,y\n",
        "id;text;Name, first, last\n1;a, b;x\n2;c;y\n",
        "id,text,a|b\n1,a | b,x\n2,c,y\n",
    ],
)
def test_a_sign_in_a_header_is_not_the_delimiter(write, content):
    assert read(write("a.csv", content)).ids.to_pylist() == ["1", "2"]


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "export"])
@pytest.mark.parametrize(
    "content",
    [
        (CASES / "wos-tagged.txt").read_text(),
        "TY  - JOUR\nTI  - A study, review\nAB  - It drips\nKW  - leak\nER  - \n",
        "PMID- 1\nTI  - A study\nAB  - It drips\n      and hums\nMH  - Leaks\n\nPMID- 2\nTI  - Another\n",
        "%0 Journal Article\n%T A study\n%X It drips\n%K leak\n",
        "@article{abe2026,\n  title = {A study},\n  abstract = {It drips}\n}\n",
        "Title: A study\nAuthor: Abe\nAbstract: It drips\n\nTitle: Another\nAuthor: Bell\nAbstract: It hums\n",
        '<?xml version="1.0"?>\n<rows><row Title="It drips"/></rows>\n',
        "<rows>\n  <row>It drips</row>\n</rows>\n",
        "From abe@example.org Mon Mar  2 10:00:00 2026\nSubject: It drips\n\nHello\n",
        "%PDF-1.4\n1 0 obj\n",
        "{\\rtf1\\ansi\nIt drips\\par\n}",
    ],
    ids=lambda content: content[:8],
)
def test_an_unsupported_format_is_refused_unless_it_is_named_as_lines(write, name, content):
    with pytest.raises(InputError, match=r"does not read.*--format lines"):
        read(write(name, content))
    assert read(write(name, content), format="lines").texts == content.splitlines()


@pytest.mark.parametrize(
    "lines",
    [
        ["US stocks fall", "Rain is due", "EU leaders meet", "Oil is up", "UK votes today", "A gate squeaks"],
        ["fix: a leak", "feat: a pump", "fix: the hose", "docs: the gate", "fix: a hum", "docs: rust", "feat: a lid"],
        ["Agent: hello", "Customer: it drips"] * 4,
        ["<p>It drips</p>", "<p>It hums</p>"],
        ["@shop it drips", "@shop it hums"],
    ],
)
def test_ordinary_lines_are_not_taken_for_records(write, lines):
    assert read(write("a.txt", "\n".join(lines))).texts == lines


def test_a_table_with_tabs_and_codes_for_names(write):
    rows = [f"J\t{person}\t{text}" for person, text in zip(PEOPLE, TEXTS, strict=True)]
    assert read(write("a.txt", "\n".join(["PT\tAU\tAB", *rows])), text="AB").texts == TEXTS


ONE_HOT = "comment_text,leak,noise,rust\n" + "".join(
    f"{text[:14]},{','.join(str(int(name in names)) for name in NAMES)}\n"
    for text, names in zip(TEXTS, RIGHT, strict=True)
)


@pytest.mark.parametrize(("one", "zero"), [("1.00e+00", "0.00e+00"), ("１", "０"), ("TRUE", "NA"), ("1.00", "")])
def test_marks_in_other_notations(write, one, zero):
    assert read(write("a.csv", ONE_HOT.replace(",1", f",{one}").replace(",0", f",{zero}"))).topics == RIGHT


@pytest.mark.parametrize("topics", [(), NAMES])
@pytest.mark.parametrize("row", ["one more odd row,maybe,0,1", "Total,4,1,1"])
def test_an_odd_mark_does_not_lose_its_topic(write, row, topics):
    with pytest.raises(InputError, match=r"'leak' marks a topic.*'(maybe|4)'"):
        read(write("a.csv", ONE_HOT + row), topics=topics)


def test_a_header_that_joined_files_repeat_is_not_trained_on(write):
    part = "text,topic\nit drips,leak\nwhat is this about,topic\nit hums,noise\n"
    assert read(write("a.csv", part * 2)).topics == [
        ["leak"],
        ["topic"],
        ["noise"],
        None,
        ["leak"],
        ["topic"],
        ["noise"],
    ]


def test_a_column_added_to_a_survey(write):
    lines = (CASES / "qualtrics-three-headers.csv").read_text().splitlines()
    assert read(write("a.csv", "".join(f"{line},note {row}\n" for row, line in enumerate(lines)))).topics == RIGHT
