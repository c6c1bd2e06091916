"""Fill templates. Every value is escaped, so users' text stays text."""

from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from topicset.core.wording import counted
from topicset.files.atomic import replacing
from topicset.metrics import MEASURES
from topicset.reports.highlighting import keyword_pieces

_MEANINGS = {
    "example_f1": "Every document counts alike",
    "micro_f1": "Every tag counts alike",
    "macro_f1": "Every topic counts alike",
    "exact_match": "The whole set is right",
}


def environment(*packages: str) -> Environment:
    """A Jinja environment with the shared templates and filters, and the templates of `packages`."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "topicset.reports")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals |= {"MEASURES": MEASURES, "MEANINGS": _MEANINGS}
    templates.filters |= {
        "number": "{:,}".format,
        "score": "{:.3f}".format,
        "percent": "{:.0%}".format,
        "counted": counted,
        "keyword_pieces": keyword_pieces,
    }
    return templates


@cache
def stylesheet() -> str:
    """The CSS of the reports and the site."""
    return resources.files("topicset.reports").joinpath("style.css").read_text(encoding="utf-8")


def write_report(path: Path, template: str, **values: Any) -> None:
    """Fill a template and write it as one HTML file that needs no other."""
    page = environment().get_template(template).render(stylesheet=stylesheet(), **values)
    with replacing(path) as stream:
        stream.write(page.encode(errors="replace"))  # a file's name need not be valid Unicode
