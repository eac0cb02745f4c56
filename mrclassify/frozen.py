"""A frozen dataclass that is quick to define.

`dataclass(frozen=True)` compiles six methods for each class, which slows every command's start. This compiles only
`__init__`, in a third of the time, and leaves it to mypy to refuse assignments.
"""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, dataclass_transform


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen[Class: type](cls: Class) -> Class:
    made: Any = dataclass(cls, eq=False, repr=False)
    compared = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))
    made.__eq__ = lambda one, other: compared(one) == compared(other) if type(one) is type(other) else NotImplemented
    made.__hash__ = lambda one: hash(compared(one))
    made.__repr__ = _shown
    return cls


def _shown(value: Any) -> str:
    parts = (f"{each.name}={getattr(value, each.name)!r}" for each in fields(value) if each.repr)
    return f"{type(value).__name__}({', '.join(parts)})"
