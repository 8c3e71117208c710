"""What every command does differently from Typer's own."""

from copy import copy
from itertools import groupby
from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption

from mtrans.errors import UserError


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Of an option that is given twice, Typer would keep the last value and say nothing."""
        options = [option for option in self.params if isinstance(option, TyperOption)]
        for option in options:
            if (option.metavar or "").endswith("..."):
                args = _repeated(option.opts[-1], args)
        singles = [copy(option) for option in options if not option.multiple]
        parser = self.make_parser(ctx)
        for option in singles:
            option.multiple = True
            option.add_to_parser(parser, ctx)
        given = parser.parse_args(list(args))[0]
        for option in singles:
            if len(set(given.get(option.name or "", ()))) > 1:
                raise UserError(f"{option.opts[-1]} takes one value, but was given more than once.")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Without the Python type that Typer puts after an argument's name."""
        for kind in ("argument", "option"):
            params = (param for param in self.get_params(ctx) if param.param_type_name == kind)
            if rows := [row for param in params if (row := param.get_help_record(ctx))]:
                with formatter.section(f"{kind.title()}s"):
                    formatter.write_dl([(name.partition(" <")[0], text) for name, text in rows])


class Sections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Under their headings, and with their summaries whole."""
        commands: Any = self.commands.values()
        for heading, own in groupby(commands, lambda command: command.rich_help_panel):
            with formatter.section(heading):
                formatter.write_dl([(f"{command.name:9}", command.help) for command in own])


def _repeated(flag: str, args: list[str]) -> list[str]:
    """--mono a b -> --mono a --mono b, so that it can take a shell's wildcard."""
    words: list[str] = []
    for word in args:
        goes_on = words[-2:-1] == [flag] and not word.startswith("-")
        words += [flag, word] if goes_on else [word]
    return words
