"""Writes the reference pages from the definitions: `python -m reassess_schema.dictionary docs`."""

import json
import sys
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from reassess_schema.outputs.registry import declared_tables
from reassess_schema.outputs.spec import HIDDEN, Absent, Column, TableSpec
from reassess_schema.study import SECTIONS, own_settings
from reassess_schema.study.presets import PRESETS
from reassess_schema.study.settings import Settings
from reassess_schema.tables import SCHEMAS

_GENERATED = "<!-- Written by `python -m reassess_schema.dictionary docs`. -->"


def data_dictionary() -> str:
    lines = ["# Data dictionary", "", _GENERATED, ""]
    lines += ["[Your data](data.md) covers other names, shapes and formats."]
    for name, schema in SCHEMAS.items():
        rules = [schema.description, *(check.description for check in schema.checks)]
        lines += ["", f"## {name}", "", " ".join(map(str, rules)), ""]
        lines += ["| column | required | meaning |", "|---|---|---|"]
        lines += [
            f"| `{key}` | {'yes' if column.required else 'no'} | {column.description} |"
            for key, column in schema.columns.items()
        ]
    return "\n".join(lines) + "\n"


def study_reference() -> str:
    lines = ["# The study file", "", _GENERATED, ""]
    lines += ["A study is one TOML file. Paths are relative to it, and unknown keys are errors."]
    lines += ["A [setting with no effect](data-checks.md#settings-with-no-effect) is reported."]
    for heading, section in SECTIONS.items():
        lines += ["", f"## {heading}", "", "| key | default | meaning |", "|---|---|---|"]
        lines += [
            f"| `{key}` | {_default(field)} | {_meaning(field)} |"
            for key, field in section.model_fields.items()
            if key in own_settings(section)
        ]
    lines += ["", "## Presets", "", "A blank is a figure that your study file must give.", ""]
    lines += ["| preset | items | item range | total |", "|---|---|---|---|"]
    lines += [
        f"| {name} | {p.items or ''} | {_range(p.item_range)} | {_range(p.total)} |"
        for name, p in PRESETS.items()
    ]
    return "\n".join(lines) + "\n"


def _meaning(field: FieldInfo) -> str:
    return " ".join(str(field.description).split()) + _choices(field.annotation)


def _range(ends: tuple[float, float] | None) -> str:
    return f"{ends[0]} to {ends[1]}" if ends else ""


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    return (
        "" if isinstance(value, Settings) or value in (None, [], {}) else f"`{json.dumps(value)}`"
    )


def _choices(annotation: object) -> str:
    if get_origin(annotation) is Literal and len(get_args(annotation)) > 1:
        return " Choose from " + ", ".join(f"`{c}`" for c in get_args(annotation)) + "."
    return "".join(map(_choices, get_args(annotation)))


def with_table_reference(page: str) -> str:
    """outputs.md, with everything below its marker written afresh."""
    specs = declared_tables().values()
    lines = [page.partition(_GENERATED)[0] + _GENERATED]
    for heading, restricted in (("Aggregate tables", False), ("Restricted tables", True)):
        own = [spec for spec in specs if spec.restricted == restricted]
        lines += ["", f"## {heading}", "", "| table | part | holds |", "|---|---|---|"]
        lines += [f"| [`{s.name}`](#{s.name}) | {s.part or 'always'} | {s.holds} |" for s in own]
    lines += ["", "## Columns"]
    for spec in specs:
        lines += _columns(spec)
    return "\n".join(lines) + "\n"


def _columns(spec: TableSpec) -> list[str]:
    about = "A row for each " + ", ".join(f"`{key}`" for key in spec.keys) + "."
    if spec.always_written:
        about += " It is written whenever its part is run, if only as a header."
    if spec.details:
        about += " It is made only with `details = true`."
    if spec.parquet:
        about += " It is a Parquet file."
    lines = ["", f"### {spec.name}", "", about, ""]
    lines += ["| column | type | kind | meaning |", "|---|---|---|---|"]
    return lines + [
        f"| `{column.name}` | {column.type} | {column.kind} | {column.meaning}{_remarks(column)} |"
        for column in spec.columns
        if column is not HIDDEN
    ]


def _remarks(column: Column) -> str:
    remarks = {
        "blank where it does not apply": column.optional and column.blank is Absent.NOT_APPLICABLE,
        "never shared": column.exact_only,
        "only in the shared table": column.shared_only,
    }
    said = "; ".join(remark for remark, applies in remarks.items() if applies)
    return f" ({said})" if said else ""


PAGES = {"data-dictionary.md": data_dictionary, "study-file.md": study_reference}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (Path(sys.argv[1]) / page).write_text(write(), encoding="utf-8")
    outputs = Path(sys.argv[1]) / "outputs.md"
    outputs.write_text(with_table_reference(outputs.read_text(encoding="utf-8")), encoding="utf-8")
