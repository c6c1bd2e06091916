"""Tell a file's format from its first bytes, its extension and its first lines."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from topicset.files.names import is_familiar
from topicset.files.source import Source

_SUFFIXES = {
    **{f".{name}": name for name in ("csv", "xlsx", "json", "jsonl", "parquet", "arff", "libsvm")},
    ".ndjson": "jsonl",
    ".xlsm": "xlsx",
    ".svm": "libsvm",
    ".svmlight": "libsvm",
}
_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx"}
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_OPENINGS = {
    "jsonl": r'\{\s*"',
    "json": r'\[\s*(\{|"|\]|$)|\{\s*$',
    "arff": r"(?i)(%.*+\s++)*+@relation\s",
    "fasttext": r"(.*\s)?__label__\S",
    "libsvm": r"(#.*+\s++)*+(\d+ \d+ \d+\s*\n)?\s*([-+\d.]+(, ?[\d.]+)*\s+)?(qid:\d+\s+)?"
    r"(\d+:[-+\d.eE]+[ \t]*)+(#.*)?(\r|\n|$)",
    "annif": r"([^\t\n]*+\t[ \r]*+\n)*+[^\t\n]*+\t *+(<[^<>\s]+:[^<>\s]+>|((https?://|urn:)\S++[ \t]*+)++(\r|\n|$))",
}
_UNSUPPORTED = {
    "XML or HTML": r"(?i)<\?xml|<!doctype|<html|<\w[^<>\n]*+>\s*\n\s*<",
    "a PDF": r"%PDF-",
    "RTF": r"\{\\rtf",
    "a mailbox": r"From \S+ +\w{3} \w{3} +\d",
    "BibTeX": r"(%.*+\s++)*+@\w+\s*\{[^\s,]*+\s*(,|=|\{|jabref)",
}
# How a line starts in RIS, MEDLINE, Web of Science, EndNote, MARC and SMART; and in records of "Name: value".
_CODE_TAG = re.compile(r"[A-Z][A-Z0-9]{1,3} *-(?= |$)|[A-Z][A-Z0-9](?= |$)|%\S(?= )|=\w{3}(?=  )|\.[A-Z](?= |$)")
_NAMED_TAG = re.compile(r"(?:- )?([^\W\d][\w /-]{0,24}):(?!//)")
_OPENING_SIZE = 100_000  # bytes


def detect_format(source: Source, signature: bytes) -> str:
    """The name of a file's format, given its first four bytes. One that topicset does not read is refused."""
    if signature == _OLD_WORKBOOK:
        raise source.error("it is an old or password-protected workbook. Save it as a plain XLSX or CSV.")
    known = _SIGNATURES.get(signature) or _SUFFIXES.get(source.suffix)
    if known is not None and known != "csv":
        return "json" if known == "jsonl" and signature.startswith(b"[") else known
    opening = next(source.blocks(), b"")[:_OPENING_SIZE].decode(errors="ignore").lstrip()
    if known is None:
        if opening[:1000].count("\0") > 2:
            raise source.error("it is neither text nor a format that topicset reads.")
        for name, pattern in _OPENINGS.items():
            if re.match(pattern, opening):
                return name
    lines = opening.splitlines()[:300]
    if source.options.delimiter or _starts_with_header(source, lines[:1]):
        return "csv"
    if kind := _unsupported_kind(opening, lines):
        raise source.error(
            f"it looks like {kind}, which topicset does not read. Export it as CSV, XLSX or JSON. "
            "If each line is a text, use --format lines; if it is a table, --format csv."
        )
    is_table = known or source.suffix in (".tsv", ".tab") or _starts_with_header(source, lines) or _is_grid(lines)
    return "csv" if is_table else "lines"


def _unsupported_kind(opening: str, lines: list[str]) -> str | None:
    kind = next((kind for kind, pattern in _UNSUPPORTED.items() if re.match(pattern, opening)), None)
    return kind or ("records of tagged lines, such as RIS or MEDLINE" if _are_tagged(lines) else None)


def _are_tagged(lines: list[str]) -> bool:
    """Whether most lines start with a code; or with a name and a colon, in the same order record after record."""
    lines = [line for line in lines if line.strip() and not line.startswith(("   ", "\t"))]
    codes = [match[0] for line in lines if (match := _CODE_TAG.match(line))]
    if 2 * len(codes) > len(lines) and len(set(codes)) >= 3 and len(codes) >= 4:
        return True
    names = [match[1] for line in lines if (match := _NAMED_TAG.match(line.lstrip()))]
    followers = defaultdict[str, Counter[str]](Counter)
    for name, following in pairwise(names):
        followers[name][following] += 1
    in_order = sum(max(counts.values()) for name, counts in followers.items() if name not in counts or len(counts) > 1)
    is_periodic = len(names) >= 2 * len(set(names)) >= 6 and in_order >= 0.8 * (len(names) - 1)
    return 3 * len(names) > 2 * len(lines) and is_periodic


def _starts_with_header(source: Source, lines: list[str]) -> bool:
    """Whether there is a row of short names near the top, one of them familiar."""
    for position, line in enumerate(filter(str.strip, lines[:10])):
        for delimiter in ",;\t|":
            cells = line.split(delimiter)
            if all(len(cell.split()) <= 4 for cell in cells) and (len(cells) > 1 or position == 0):
                is_named = any(is_familiar(cell, source.given_names) for cell in cells)
                if is_named and (len(cells) > 1 or source.suffix != ".txt"):
                    return True
    return False


def _is_grid(lines: list[str]) -> bool:
    """Whether the lines are rows of numbers, or have several tabs each under a row of short names."""
    header, *rows = [line for line in lines[:10] if line.strip()] or [""]
    if not rows:
        return False
    names = header.rstrip("\t").split("\t")
    if len(names) > 2 and all(len(name.split()) <= 3 and not name[:1].isdigit() for name in names):
        return all(row.count("\t") >= len(names) - 1 for row in rows)
    return all(re.fullmatch(r"[-+\d.eE ]*+([,;\t][-+\d.eE ]*+)++", row) for row in rows)
