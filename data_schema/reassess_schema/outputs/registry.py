"""Finds every declared table by its name."""

import pkgutil
from functools import cache
from importlib import import_module

from reassess_schema import outputs
from reassess_schema.outputs.spec import TableSpec, UndeclaredError
from reassess_schema.parts import Part


@cache
def declared_tables() -> dict[str, TableSpec]:
    """Each TableSpec at the top level of a module of this package, in the order of the parts."""
    found: dict[str, TableSpec] = {}
    for module in pkgutil.walk_packages(outputs.__path__, f"{outputs.__name__}."):
        # A copy, since another thread's import may add a module to this package.
        for spec in vars(import_module(module.name)).copy().values():
            if isinstance(spec, TableSpec) and found.setdefault(spec.name, spec) is not spec:
                raise ValueError(f"Two tables are called {spec.name}.")
    order = [None, *Part]
    return dict(sorted(found.items(), key=lambda item: order.index(item[1].part)))


def spec_of(name: str) -> TableSpec:
    if name not in declared_tables():
        raise UndeclaredError(f"No table called {name!r} is declared in {outputs.__name__}.")
    return declared_tables()[name]
