"""Options as dataclasses, from which the API, the command line and the Run dock are made."""

import functools
import inspect
from collections.abc import Callable, Collection, Iterator
from dataclasses import MISSING, Field, dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, ParamSpec, TypeVar, dataclass_transform, get_args

from daskembed.errors import InputError

Arguments = ParamSpec("Arguments")
Given = TypeVar("Given", bound="Options")
Returned = TypeVar("Returned")


@dataclass(frozen=True)
class About:
    """What an interface needs to offer an option."""

    help: str
    metavar: str = "NAME"
    title: str = ""  # in a form; by default, the field's name
    flags: tuple[str, ...] = ()  # by default, the field's name with dashes
    choices: Collection[Any] = ()
    between: tuple[float, float] | None = None
    parse: Callable[[str], Any] | None = None  # from text, as typed
    python_only: bool = False
    omissible: bool = False  # an argument that the command line may leave out
    required: bool = False  # on the command line, though Python may do without it


def option(default: Any = None, *, help: str, **about: Any) -> Any:
    """A field that is given by keyword."""
    return field(default=default, kw_only=True, metadata={"about": About(help, **about)})


def argument(*, default: Any = MISSING, help: str, kw_only: Literal[False], **about: Any) -> Any:
    """A field that may be given by position. Type checkers must see `kw_only` at each use."""
    return field(default=default, kw_only=kw_only, metadata={"about": About(help, **about)})


def about(declared: Field) -> About:
    return declared.metadata["about"]


def flag(declared: Field) -> str:
    return (*about(declared).flags, f"--{declared.name.replace('_', '-')}")[0]


def typed_as(declared: Field) -> type:
    """What a person types for this field: a bool, an int, a float or text."""
    members = get_args(declared.type) or (declared.type,)
    if about(declared).parse is None and str not in members:
        for scalar in bool, float, int:
            if scalar in members:
                return scalar
    return str


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(argument,))
@dataclass(frozen=True)
class Options:
    """A subclass is a frozen dataclass. Its values are parsed and checked as it is made."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)

    def __post_init__(self) -> None:
        for declared in fields(self):
            object.__setattr__(
                self, declared.name, _checked(declared, getattr(self, declared.name))
            )

    def given(self, group: type["Options"]) -> dict[str, Any]:
        """The options of a group that differ from their defaults."""
        return {declared.name: getattr(self, declared.name) for declared in self._given(group)}

    def refuse(self, group: type["Options"], why: str, but: Collection[str] = ()) -> None:
        """Fail if an option of the group was given."""
        for declared in self._given(group):
            if declared.name not in but:
                raise InputError(f"{flag(declared)} does not apply to {why}")

    def _given(self, group: type["Options"]) -> Iterator[Field]:
        return (each for each in fields(group) if getattr(self, each.name) is not each.default)


def parsed(declared: Field, text: str) -> Any:
    """The value of an option, from what a person typed."""
    rules = about(declared)
    try:
        return (rules.parse or typed_as(declared))(text)
    except ValueError:
        raise InputError(f"{flag(declared)} takes {rules.metavar}, not {text!r}") from None


def _checked(declared: Field, value: Any) -> Any:
    rules, kind = about(declared), typed_as(declared)
    if value is None:
        return None if declared.default is MISSING else declared.default
    if rules.parse and isinstance(value, str):
        value = parsed(declared, value)
    if isinstance(value, Real) and hasattr(value, "item"):  # NumPy's numbers do not go into JSON
        value = value.item()
    if kind is bool:
        return bool(value)
    if kind in (int, float) and not isinstance(value, Integral if kind is int else Real):
        number = "a whole number" if kind is int else "a number"
        raise InputError(f"{flag(declared)} must be {number}, not {value!r}")
    if rules.choices and value not in rules.choices:
        choices = ", ".join(map(str, rules.choices))
        raise InputError(f"{flag(declared)} is one of {choices}, not {value!r}")
    if rules.between and not rules.between[0] <= value <= rules.between[1]:
        low, high = rules.between
        allowed = f"{low} or more" if high == float("inf") else f"from {low} to {high}"
        raise InputError(f"{flag(declared)} must be {allowed}, not {value}")
    return float(value) if kind is float else value


def taking(
    options: Callable[Arguments, Given],
) -> Callable[[Callable[[Given], Returned]], Callable[Arguments, Returned]]:
    """Give a function of one `Options` the signature of those options, and their help."""

    def decorate(function: Callable[[Given], Returned]) -> Callable[Arguments, Returned]:
        @functools.wraps(function)
        def public(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
            return function(options(*arguments, **keywords))

        returned = inspect.signature(function).return_annotation
        signature = inspect.signature(options).replace(return_annotation=returned)
        declared = {each.name: each for each in fields(options)}  # type: ignore[arg-type]
        lines = [f"{name}\n    {about(declared[name]).help}" for name in signature.parameters]
        public.__doc__ = "\n".join(
            [f"{inspect.getdoc(function)}\n", "Parameters", "-" * 10, *lines]
        )
        public.__annotations__ = {n: each.type for n, each in declared.items()} | {
            "return": returned
        }
        vars(public)["__signature__"] = signature
        return public

    return decorate
