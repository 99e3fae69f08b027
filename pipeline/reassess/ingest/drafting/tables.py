"""One source of a drafted study, and how its lines are written."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from reassess.ingest.drafting import words
from reassess.ingest.drafting.answers import Long
from reassess.ingest.drafting.fields import Field
from reassess.ingest.drafting.questions import LEFT_OUT, UNKNOWN, USED, Question, questions
from reassess.ingest.drafting.survey import Found
from reassess.ingest.drafting.words import quoted
from reassess_schema.study.settings import header_key

CHECK = "# CHECK:"
# Any other is named even where the header is ours, so that the draft shows that it is used.
_OBVIOUS = ("person_id", "start", "end", "date", "type")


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
    has_person: bool = True

    def set(self, key: str, value: object, question: str | None = None) -> None:
        self.settings.append(checked(f"{key} = {quoted(value)}", question))

    def choose(self, key: str, question: Question, meaning: str, ask: bool = True) -> None:
        """Sets `keep` or `drop` to the values with this meaning. Only the rows left then count."""
        setting = f"{key}.{quoted(question.column.name)}"
        self.set(setting, question.values(meaning), str(question) if ask else None)
        chosen = self.found[question.column.name].categories.isin(question.values(meaning))
        if (rows := chosen if key == "keep" else ~chosen).any():
            self.found = self.found.where(rows)

    def hint(self, key: str, question: Question) -> None:
        """Shows a question for which every row is used, and the setting that would change that."""
        self.settings.append(checked(f"# {key}.{quoted(question.column.name)} = []", str(question)))

    def leave_out(self, pattern: str = words.VOID) -> None:
        for question in questions(self.found, words.STATUS, [(LEFT_OUT, pattern)]):
            if 0 < question.share(LEFT_OUT) < 1:
                self.choose("drop", question.read_as(UNKNOWN, USED), LEFT_OUT)

    def read_answers(self, long: Long) -> None:
        roles = {"form_id": long.form_id, "item": long.item, "answer": long.answer}
        if long.joined_on:
            source = long.item.sheet.source
            self.set("answers.path", source.path)
            if source.sheet:
                self.set("answers.sheet", source.sheet)
            self.set("columns.form_id", long.joined_on)
        for role, column in roles.items():
            if column and long.joined_on:
                self.set(f"answers.columns.{role}", column.name)
            else:
                self.offer(role, column)

    def offer(self, role: str, column: Field | None) -> None:
        if column:
            self.roles[role] = [column]

    def lines(self, heading: str) -> Iterator[str]:
        source = self.found.sheet.source
        path = f"path = {quoted(source.path)}"
        yield from ("", heading, checked(f"# {path}", self.doubt) if self.doubt else path)
        if source.sheet:
            yield f"sheet = {quoted(source.sheet)}"
        yield from self.settings
        person = {"person_id": [self.found.person]} if self.has_person else {}
        for role, columns in (person | self.roles).items():
            names, question = [column.name for column in columns], self.checks.get(role)
            if not names:
                yield checked(f'columns.{role} = ""', "which column is this?")
            elif (
                question or role not in _OBVIOUS or [*map(header_key, names)] != [header_key(role)]
            ):
                value = names if len(names) > 1 else names[0]
                yield checked(f"columns.{role} = {quoted(value)}", question)
