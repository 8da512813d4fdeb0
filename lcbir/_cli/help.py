"""Help that lists the available features, methods and formats. They load only when it is shown."""

import re
from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand


class CommandWithChoices(TyperCommand):
    """A command that fills `{features}`, `{methods}` and the like into its options' help."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        from lcbir._exchange.export import list_formats
        from lcbir._ranking.methods import METHODS
        from segmentation.extractors import EXTRACTORS
        from segmentation.extractors.descriptors import list_matchable

        tables: dict[str, Iterable[str]] = {
            "features": EXTRACTORS,
            "methods": METHODS,
            "descriptors": list_matchable(),
            "formats": list_formats(),
            "dataset_formats": list_formats(datasets_only=True),
        }
        choices = {name: ", ".join(table) for name, table in tables.items()}
        options: list[Any] = self.params
        for option in options:
            option.help = option.help and option.help.format_map(choices)
        super().format_help(ctx, formatter)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """List the arguments and options without Python's types, such as `<list[str]>`."""
        for title, kind in (("Arguments", "argument"), ("Options", "option")):
            parameters = [each for each in self.get_params(ctx) if each.param_type_name == kind]
            records = filter(None, (parameter.get_help_record(ctx) for parameter in parameters))
            placeholder = " VALUE" if kind == "option" else ""
            if rows := [(re.sub(r" <.*>$", placeholder, name), text) for name, text in records]:
                with formatter.section(title):
                    formatter.write_dl(rows)
