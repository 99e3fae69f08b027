"""The type of the tables that may be shared."""

from reassess.engine.tables import DeclaredTables, Tables, arranged


class ProtectedTables(DeclaredTables):
    """After disclosure control. The report and the shareable files accept nothing else."""

    def __init__(self) -> None:
        raise TypeError("Only disclosure control makes ProtectedTables: call `share`.")


def mark_protected(tables: Tables) -> ProtectedTables:
    """For `share`, and for reading back what it wrote. It drops the exact-only columns."""
    protected = ProtectedTables.__new__(ProtectedTables)
    protected._tables = {name: arranged(name, t, shared=True) for name, t in tables.items()}
    return protected


def require_protected(tables: Tables) -> ProtectedTables:
    if not isinstance(tables, ProtectedTables):
        raise TypeError("These tables have not been through disclosure control: call `share`.")
    return tables
