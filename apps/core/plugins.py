"""Finding what installed packages add through entry points. A package that fails is noted, and stops nothing else."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

Entry = TypeVar("Entry")
# What is caught from a plug-in's code. A cancelled job and Ctrl+C are neither, and pass through it.
FAILURES = (Exception, SystemExit)


class Unfit(Exception):
    """What a plug-in declares cannot be used. The message follows a colon."""


@dataclass
class Found(Generic[Entry]):
    entries: dict[str, Entry] = field(default_factory=dict)  # by name
    faults: list[tuple[str, str]] = field(default_factory=list)  # a name, and a sentence on why it is not among them

    def fault_of(self, name: str) -> str:
        return next((fault for each, fault in self.faults if each == name), "")


@cache
def installed() -> "EntryPoints":
    from importlib import metadata  # this and the scan are slow, and most commands need neither

    return metadata.entry_points()  # type: ignore[return-value]  # Python 3.11's has the same `select`


def cause(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error).strip()[:300]}".rstrip(":. ")


def discover(noun: str, built_in: Collection[str], adapt: Callable[[Any, str, str], Entry]) -> Found[Entry]:
    """Load the group `doubleread.NOUNs`. `adapt` gets each object with its name and package, and may raise `Unfit`."""
    found, owners = Found[Entry](), dict[str, str]()
    points = installed().select(group=f"doubleread.{noun}s")
    packages = {point: f"{point.dist.name} {point.dist.version}" if point.dist else point.module for point in points}
    for point, package in sorted(packages.items(), key=lambda each: (each[0].name, each[1])):
        name = point.name
        try:
            _check_name(name, built_in, owners)
            found.entries[name] = adapt(point.load(), name, package)
            owners[name] = package
        except FAILURES as error:
            why = error if isinstance(error, Unfit) else f"loading it failed with {cause(error)}"
            found.faults.append((name, f"The {noun} “{name}” of the plug-in {package} cannot be used: {why}."))
    return found


def _check_name(name: str, built_in: Collection[str], owners: dict[str, str]) -> None:
    if name in built_in:
        raise Unfit("a built-in one has that name")
    if name in owners:
        raise Unfit(f"the plug-in {owners[name]} has taken that name")
    if not (0 < len(name) <= 40 and set(name) <= set("abcdefghijklmnopqrstuvwxyz0123456789-_")):
        raise Unfit("a name has up to 40 small letters, digits, hyphens and underscores")


def check_kinds(kinds: Any, known: Collection[str]) -> tuple[str, ...]:
    if not (isinstance(kinds, list | tuple) and kinds and set(kinds) <= set(known)):
        raise Unfit(f"its `kinds` must be a list of any of {', '.join(known)}")
    return tuple(kinds)
