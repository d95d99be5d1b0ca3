"""What one source file defines, imports and uses, before any name is resolved."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap
from typing import Any, NamedTuple

import orjson

TYPES = ("class", "interface", "type")
COMPUTED = "?"  # Starts a chain whose receiver has no known type.
STAR = "*"


class Symbol(NamedTuple):
    name: str  # With those around it: `AuthPort.verify`.
    kind: str
    line: int
    end: int
    signature: str = ""
    type: str = ""  # The chain of what a variable holds or a function returns.


class Import(NamedTuple):
    """Binds `alias` to `name` in `module`. No name means the module itself, and no module this file."""

    module: str
    name: str
    alias: str
    line: int


class Use(NamedTuple):
    kind: str  # "calls", "references", "extends" or "implements".
    chain: str  # Names joined by dots. A local variable is replaced by its type.
    owner: str  # The symbol in which it stands; empty at the top of the file.
    line: int


class SyntaxFault(NamedTuple):
    line: int
    text: str


@dataclass
class Outline:
    symbols: list[Symbol] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    exports: list[Import] = field(default_factory=list)  # Empty where every top-level name can be imported.
    uses: list[Use] = field(default_factory=list)
    faults: list[SyntaxFault] = field(default_factory=list)

    @cached_property
    def named(self) -> dict[str, Symbol]:
        """Return the symbols by name, in the file's order.

        Of several with one name, such as overloads, the longest counts.
        """
        found: dict[str, Symbol] = {}
        for symbol in self.symbols:
            rival = found.get(symbol.name, symbol)
            found[symbol.name] = max(rival, symbol, key=lambda each: each.end - each.line)
        return found

    @cached_property
    def bases(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for use in self.uses:
            if use.kind in ("extends", "implements"):
                found.setdefault(use.owner, []).append(use.chain)
        return found

    @property
    def bindings(self) -> list[Import]:
        return self.imports + self.exports

    def pack(self) -> bytes:
        return orjson.dumps([self.symbols, self.imports, self.exports, self.uses, self.faults], default=tuple)

    @classmethod
    def unpack(cls, packed: bytes) -> "Outline":
        kinds = Symbol, Import, Import, Use, SyntaxFault
        lists: list[Any] = [[*starmap(*each)] for each in zip(kinds, orjson.loads(packed), strict=True)]
        return cls(*lists)


def last_name(chain: str) -> str:
    return chain.rpartition(".")[2]


def outer_name(chain: str) -> str:
    return chain.rpartition(".")[0]


def joined(*names: str) -> str:
    return ".".join(filter(None, names))
