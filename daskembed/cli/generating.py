"""Making a Typer command from a function's `Options`, so that it offers what the API does."""

import inspect
from collections.abc import Callable
from dataclasses import MISSING, Field, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from daskembed.cli.terminal import working
from daskembed.pipeline.options.declaring import Options, about, flag, typed_as

_SEVERAL = "..."  # at the end of an argument's metavar


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Each parameter whose type is an `Options` becomes its fields. Typer takes the others."""
    groups: dict[str, type[Options]] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if isinstance(parameter.annotation, type) and issubclass(parameter.annotation, Options):
            groups[name] = parameter.annotation
            parameters += map(_parameter, _offered(parameter.annotation))
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    @wraps(function)
    def run(**values: Any) -> None:
        quiet = values.get("quiet", False)
        for name, group in groups.items():
            values[name] = _made(
                group, {each.name: values.pop(each.name) for each in _offered(group)}
            )
        with working(quiet):
            function(**values)

    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _offered(group: type[Options]) -> list[Field]:
    return [declared for declared in fields(group) if not about(declared).python_only]


def _is_positional(declared: Field) -> bool:
    rules = about(declared)
    return (
        not declared.kw_only and not rules.flags and (declared.default is MISSING or rules.required)
    )


def _parameter(declared: Field) -> inspect.Parameter:
    rules, kind = about(declared), typed_as(declared)
    default = inspect.Parameter.empty if declared.default is MISSING else declared.default
    annotation: Any
    if _is_positional(declared):
        several, default = rules.metavar.endswith(_SEVERAL), inspect.Parameter.empty
        default = None if rules.omissible else default
        argument = typer.Argument(help=rules.help, metavar=rules.metavar)
        annotation = Annotated[list[str] if several else str, argument]
    else:
        flags, text = rules.flags or (flag(declared),), rules.help
        if kind is bool and declared.default is not False:
            flags = (f"{flags[0]}/--no-{flags[0].removeprefix('--')}",)
        if rules.choices and kind is str:
            text += f" One of {', '.join(rules.choices)}."
        shown = kind is not bool and declared.default not in (None, MISSING)
        metavar = None if kind is bool else rules.metavar
        option = typer.Option(*flags, help=text, metavar=metavar, show_default=shown)
        annotation = Annotated[kind | None, option]
    kind_of_parameter = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(
        declared.name, kind_of_parameter, default=default, annotation=annotation
    )


def _made(group: type[Options], values: dict[str, Any]) -> Options:
    for declared in _offered(group):
        if about(declared).metavar == f"FILE{_SEVERAL}":  # in Python, strings could be sequences
            values[declared.name] = [_as_path(name) for name in values[declared.name] or []]
    return group(**values)


def _as_path(name: str) -> Path | str:
    return name if "://" in name else Path(name)
