"""The names from `typing` that a hook's modules use. Importing `typing` would be a tenth of a hook's time."""

from collections import namedtuple

__all__ = ["TYPE_CHECKING", "Any", "NamedTuple", "TypeVar"]

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any, NamedTuple, TypeVar
else:

    class _Fields(type):
        def __new__(cls, name, bases, namespace):
            declared = super().__new__(cls, name, bases, namespace)
            if not bases:
                return declared
            fields = declared.__annotations__
            defaults = [namespace.pop(field) for field in fields if field in namespace]
            return type(name, (namedtuple(name, fields, defaults=defaults),), namespace | {"__slots__": ()})

    class NamedTuple(metaclass=_Fields):
        pass

    def TypeVar(name):
        return object

    Any = object
