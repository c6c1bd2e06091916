"""The flags shared by every command that reads a file."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from topicset.files.options import Options


def _flags(
    text: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="The text, or none. Repeat to join columns.")
    ] = None,
    topics: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="The topics, or none. Repeat for a 0/1 column each.")
    ] = None,
    id: Annotated[str | None, typer.Option(metavar="COLUMN", help="The documents' ids.")] = None,
    separator: Annotated[str | None, typer.Option(help="Between the topics in a cell: a sign, space or none.")] = None,
    empty_is_no_topic: Annotated[
        bool, typer.Option("--empty-is-no-topic", help="An empty topics cell means no topic, not untagged.")
    ] = False,
    format: Annotated[
        str | None, typer.Option(help="csv, xlsx, json, jsonl, parquet, lines, fasttext, annif, arff or libsvm.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="Such as utf-8 or cp1252.")] = None,
    delimiter: Annotated[str | None, typer.Option(help="Between the fields of a CSV: a sign, or tab.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
) -> None:
    """One parameter for each field of `Options` that every command takes."""


def flags_of(options: Options) -> list[str]:
    """The reading flags that were given, for a command that is suggested next."""
    flags = []
    for name in inspect.signature(_flags).parameters:
        flag = f"--{name.replace('_', '-')}"
        value = getattr(options, name)
        if value is True:
            flags.append(flag)
        elif value:
            for one in [value] if isinstance(value, str) else value:
                flags += [flag, one]
    return flags


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading flags in place of its `options` parameter."""
    others = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "options"]
    flags = inspect.signature(_flags).parameters

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        given = {name: value for name in flags if (value := arguments.pop(name)) is not None}
        command(**arguments, options=Options(**given))

    with_flags.__signature__ = inspect.Signature([*others, *flags.values()])  # type: ignore[attr-defined]
    with_flags.__annotations__ = command.__annotations__ | _flags.__annotations__
    return with_flags
