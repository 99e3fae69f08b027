"""One source of a drafted study, and how its lines are written."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from reassess.ingest.drafting.fields import Field
from reassess.ingest.drafting.survey import Found
from reassess_schema.study.settings import header_key

CHECK = "# CHECK:"
# Named even where the header is ours, so that the draft shows that they are used.
_OWN = ("officer", "office", "birth_date", "recorded")


def text(value: object) -> str:
    """JSON's quoting is TOML's too, and keeps a header from breaking out of its line."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def checked(line: str, question: str | None) -> str:
    return f"{line}  {CHECK} {question}" if question else line


@dataclass
class Table:
    found: Found
    roles: dict[str, list[Field]]
    """The columns for each of ours. With none, the draft cannot run until one is named."""
    checks: dict[str, str] = field(default_factory=dict)
    """What to confirm about a role."""
    doubt: str | None = None
    """Why the file cannot be placed. Its path is then commented out, which stops a run."""
    settings: list[str] = field(default_factory=list)

    def set(self, key: str, value: object, question: str | None = None) -> None:
        self.settings.append(checked(f"{key} = {text(value)}", question))

    def hint(self, key: str, header: str, reason: str) -> None:
        self.settings.append(f"# {key}.{text(header)} = []  # {reason}")

    def offer(self, role: str, column: Field | None) -> None:
        if column:
            self.roles[role] = [column]

    def lines(self, heading: str) -> Iterator[str]:
        source = self.found.sheet.source
        path = f"path = {text(source.path)}"
        yield from ("", heading, checked(f"# {path}", self.doubt) if self.doubt else path)
        if source.sheet:
            yield f"sheet = {text(source.sheet)}"
        yield from self.settings
        for role, columns in ({"person_id": [self.found.person]} | self.roles).items():
            names, question = [column.name for column in columns], self.checks.get(role)
            if not names:
                yield checked(f'columns.{role} = ""', "which column is this?")
            elif question or role in _OWN or [*map(header_key, names)] != [header_key(role)]:
                value = names if len(names) > 1 else names[0]
                yield checked(f"columns.{role} = {text(value)}", question)
