"""Write the reference pages from the docstrings and the options: python docs/reference.py"""

import inspect
from pathlib import Path

import typer

import daskembed as de
from daskembed.cli import app
from daskembed.store.edits import Edits

NOTICE = "<!-- Written by docs/reference.py. Change the docstrings, and run that. -->"


def cell(text):
    return " ".join(str(text).split()).replace("|", r"\|")


def command_page():
    lines = ["# Every command and option", "", NOTICE]
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        usage = " ".join(["daskembed", name, *(a.metavar or a.name.upper() for a in arguments)])
        text = inspect.cleandoc(command.help).split("\b")[0].strip()
        lines += ["", f"## `{usage}`", "", text]
        options = [each for each in command.params if each.param_type_name == "option"]
        if options:
            lines += ["", "| Option | Effect |", "|---|---|"]
        for option in options:
            flags = ", ".join([*option.opts, *option.secondary_opts])
            usage = f"{flags} {option.metavar or ''}"
            lines.append(f"| `{cell(usage)}` | {cell(option.help)} |")
    return "\n".join(lines) + "\n"


def described(name, value, level=2):
    """A heading, with a function's first parameters, and the docstring as it is."""
    if inspect.isfunction(value) or hasattr(value, "fit"):
        parameters = inspect.signature(value).parameters.values()
        shown = [p.name for p in parameters if p.kind is not p.KEYWORD_ONLY and p.name != "self"]
        if any(p.kind is p.KEYWORD_ONLY for p in parameters):
            shown.append("...")
        name = f"{name}({', '.join(shown)})"
    return ["", f"{'#' * level} `{name}`", "", "```text", inspect.getdoc(value), "```"]


def members(prefix, owner):
    public = (item for item in vars(owner).items() if not item[0].startswith("_"))
    return [
        line
        for name, value in public
        if value.__doc__
        for line in described(f"{prefix}.{name}", value, level=3)
    ]


def api_page():
    lines = ["# Every function and class", "", NOTICE]
    for name in sorted(de.__all__, key=str.lower):
        value = getattr(de, name)
        if not inspect.ismodule(value):
            lines += described(name, value)
        if value is de.Store:
            lines += members("store", de.Store) + members("store.edits", Edits)
    return "\n".join(lines) + "\n"


PAGES = {"cli-reference.md": command_page, "api-reference.md": api_page}

if __name__ == "__main__":
    for page, write in PAGES.items():
        Path(__file__).with_name(page).write_text(write(), encoding="utf-8")
