"""Help that lists what the tables hold. They load only when a command's help is shown."""

from typing import Any

from typer.core import TyperCommand


class Command(TyperCommand):
    """Fills `{features}`, `{methods}` and the like into its options' help."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        from lcbir._exchange.export import FORMATS, LAYOUTS
        from lcbir._ranking.methods import METHODS
        from segmentation.extractors import EXTRACTORS
        from segmentation.extractors.descriptors import matchable

        tables: dict[str, Any] = {
            "features": EXTRACTORS,
            "methods": METHODS,
            "matches": matchable(),
            "formats": FORMATS,
            "layouts": LAYOUTS,
        }
        listed = {name: ", ".join(table) for name, table in tables.items()}
        options: list[Any] = self.params
        for option in options:
            option.help = option.help and option.help.format_map(listed)
        super().format_help(ctx, formatter)
