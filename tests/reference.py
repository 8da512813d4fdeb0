"""Writes docs/commands.md from the commands' own help: python -m tests.reference"""

import typer

from lcbir._cli import app
from tests.helpers import ROOT

INTRODUCTION = """# Commands

This page is generated from `--help`. In a clone, `./run` stands for `lcbir`.

`COLLECTION` is a name, or a path if it holds a separator; only `index` makes one. Results go to
standard output, and progress and messages to standard error. A mistake exits with 1 or 2.
"""


def commands():
    sections = [INTRODUCTION]
    for name, command in typer.main.get_command(app).commands.items():
        context = command.context_class(command, info_name=f"lcbir {name}", terminal_width=100)
        sections.append(f"## lcbir {name}\n\n```text\n{command.get_help(context)}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    (ROOT / "docs" / "commands.md").write_text(commands())
