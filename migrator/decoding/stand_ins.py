"""Loads and dumps pickles with inert stand-ins for all that they name. Nothing is imported, and nothing is called."""

import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, ClassVar

from migrator.decoding.data import Budget


class Name(str):
    """A class or a function."""

    module: str

    def __setstate__(self, state: Any) -> None:
        raise ValueError("a class has no state")


class OldString(str):
    """Python 2's `str`, which goes back as the bytes that it was."""

    raw: bytes


@dataclass(eq=False)
class Instance:
    """What a pickle would make, as the steps to make it."""

    opcode: bytes
    maker: Any
    args: tuple[Any, ...]
    state: Any = None
    items: list[Any] | None = None
    entries: dict[Any, Any] | None = None

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.entries = self.entries or {}
        self.entries[key] = value

    def extend(self, items: list[Any]) -> None:
        self.items = self.items or []
        self.items += items

    def append(self, item: Any) -> None:
        self.extend([item])


def _made(opcode: bytes, maker: Any, args: Any) -> Any:
    """Only these few harmless types are really made. The other cases bring older spellings to today's."""
    module = (
        maker.module.replace("__builtin__", "builtins").replace("copy_reg", "copyreg") if type(maker) is Name else ""
    )
    match module, maker, args:
        case "builtins", "set" | "frozenset", [] | [list()]:
            return set(*args) if maker == "set" else frozenset(*args)
        case "builtins", "bytes", []:
            return b""
        case "_codecs", "encode", [str(text), "latin1"]:
            return text.encode("latin-1")
        case "decimal", "Decimal", [str(text)]:
            return Decimal(text)
        case "collections", "OrderedDict", _:
            return Instance(opcode, maker, (), entries=dict(*args))
        case "collections", "defaultdict", _:
            return Instance(opcode, maker, args, entries={})
        case "collections", "deque", [] | [list() | tuple(), *_]:
            return Instance(opcode, maker, ((), *args[1:]), items=list(*args[:1]))
        case "copyreg", "_reconstructor", [kind, base, dict(entries)]:
            return Instance(opcode, maker, (kind, base, {}), entries=entries)
        case "copyreg", "_reconstructor", [kind, base, list(items)]:
            return Instance(opcode, maker, (kind, base, []), items=items)
    return Instance(opcode, maker, tuple(args))


def _making(opcode: bytes, count: int) -> Callable[[Any], None]:
    def load(self: Any) -> None:
        maker, *args = self.stack[-count:]
        self.stack[-count:] = [_made(opcode, maker, args[0] if count == 2 else args)]

    return load


def _weighing(opcode: bytes) -> Callable[[Any], None]:
    """Hashing a tuple visits all of it, in C, where nothing could stop it."""

    def load(self: Any) -> None:
        pickle._Unpickler.dispatch[opcode[0]](self)
        made = self.stack[-1]
        inner = [self.tuples[id(item)] for item in made if id(item) in self.tuples]
        size, depth = len(made) + sum(each[0] for each in inner), 1 + max((each[1] for each in inner), default=0)
        self.budget.spend(size, depth)
        self.tuples[id(made)] = size, depth, made

    return load


class Loader(pickle._Unpickler):
    """The unpickler that is written in Python, since the one in C trusts the sizes that it reads."""

    dispatch: ClassVar[Any] = {
        **pickle._Unpickler.dispatch,
        **{code[0]: _weighing(code) for code in (pickle.TUPLE, pickle.TUPLE1, pickle.TUPLE2, pickle.TUPLE3)},
        **{code[0]: _making(code, 2) for code in (pickle.REDUCE, pickle.NEWOBJ)},
        pickle.NEWOBJ_EX[0]: _making(pickle.NEWOBJ_EX, 3),
        pickle.BYTEARRAY8[0]: lambda self: self.append(bytearray(self.read(int.from_bytes(self.read(8), "little")))),
    }

    def __init__(self, file: io.BytesIO, budget: Budget) -> None:
        super().__init__(file)
        self.budget, self.tuples = budget, dict[int, Any]()

    def find_class(self, module: str, name: str) -> Name:
        found = Name(name)
        found.module = module
        return found

    def get_extension(self, code: int) -> None:
        raise ValueError("only the game knows its extension codes")

    def _instantiate(self: Any, maker: Any, args: list[Any]) -> None:
        self.append(Instance(pickle.OBJ, maker, tuple(args)))

    def _decode_string(self, raw: bytes) -> OldString:
        try:
            text = OldString(raw, "utf-8")
        except ValueError:
            text = OldString(raw, "latin-1")
        text.raw = raw
        return text


class Dumper(pickle._Pickler):
    def save(self: Any, node: Any, save_persistent_id: bool = True) -> None:
        if type(node) is OldString:
            self.write(pickle.BINSTRING + len(node.raw).to_bytes(4, "little") + node.raw)
        elif type(node) is Name:
            self.write(pickle.GLOBAL + f"{node.module}\n{node}\n".encode())
        elif type(node) is Instance and id(node) not in self.memo:
            self._save_instance(node)
        else:
            base: Any = super()
            base.save(node)

    def _save_instance(self: Any, node: Instance) -> None:
        def step(opcode: bytes, *values: Any) -> None:
            for value in values:
                self.save(value)
            self.write(opcode)

        if node.opcode == pickle.OBJ:
            self.write(pickle.MARK)
        spread = node.opcode in (pickle.OBJ, pickle.NEWOBJ_EX)
        step(node.opcode, node.maker, *(node.args if spread else [node.args]))
        if id(node) in self.memo:
            # Its own arguments led back to it, so it has been made already.
            self.write(pickle.POP)
            self.save(node)
            return
        self.memoize(node)
        for item in node.items or ():
            step(pickle.APPEND, item)
        for entry in (node.entries or {}).items():
            step(pickle.SETITEM, *entry)
        if node.state is not None:
            step(pickle.BUILD, node.state)
