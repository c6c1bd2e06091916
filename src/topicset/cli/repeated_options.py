"""Refuse an option that is given twice but takes one value, since the first would be dropped without a word."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperOption

from topicset.errors import InputError


class SingleValueCommand(TyperCommand):
    """A command whose options may be repeated only if they take a list, or no value at all."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Check the options, and then parse them as usual."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and isinstance(option, TyperOption) and not (option.multiple or option.is_flag):
                raise InputError(f"{option.opts[0]} is given {times} times, but {self.name} takes only one.")
        return super().parse_args(ctx, args)
