"""The front page's words for runs."""

import re

from markupsafe import Markup, escape

from reassess_flows.runs.failures import DATA_MOVED
from reassess_flows.runs.journal import ELSEWHERE, Entry, RunState
from reassess_schema.parts import Part
from reassess_schema.run_kinds import RunKind

NOUN = {RunKind.RUN: "analysis", RunKind.SCORE: "scoring", RunKind.VALIDATE: "validation"}
PARTS = {
    Part.MODELS: "Which score to believe",
    Part.CHECKS: "How firm that answer is",
    Part.COMBINED: "Scales and circumstances together",
    Part.CHANGE: "Who has changed",
    Part.ACCURACY: "Accuracy, risks and the caseload",
}
NO_MODEL = (
    "Scoring and validation need an approved model. Open the results of an analysis, read its "
    "model card, and press “Approve this model”."
)
NOT_SCORED = "The approved model has not scored the caseload yet. People's pages wait for that."
_BUTTONS = {
    "reassess check": ("check", "Check the records"),
    "reassess score": ("start", "Score the caseload"),
    "reassess validate": ("start", "Validate the model"),
}
_CHOICES = {
    "outcomes": "outcomes",
    "only": "parts",
    "rules": "rules",
    "as_of": "as of",
    "as_of_day": "as of day",
}


def what_befell(entry: Entry) -> str:
    if entry.failure == DATA_MOVED:
        return "stopped, because the data has changed"
    return "failed" if entry.state is RunState.FAILED else "crashed"


def state(entry: Entry) -> str:
    return "Stopped" if entry.failure == DATA_MOVED else entry.state.capitalize()


def how(entry: Entry) -> str:
    if not entry.by:
        return entry.how
    return f"started by {entry.by}" + " at a terminal" * (entry.how == "by hand")


def choices(entry: Entry) -> str:
    if entry.whole:
        return "the whole study"
    made = {word: entry.choices[key] for key, word in _CHOICES.items() if key in entry.choices}
    pairs = [*made.items(), *entry.choices.get("subset", {}).items()]
    listed = (f"{name}: {', '.join(v) if isinstance(v, list) else v}" for name, v in pairs)
    return "; ".join(listed) or ("not recorded" if entry.how == ELSEWHERE else "a trial")


def cause(entry: Entry) -> list[str]:
    """Why it stopped, and what to do."""
    told = without_places(entry.message)
    if entry.state is RunState.CRASHED and entry.steps:
        told.append("Start another run. If it keeps happening, the machine may be short of memory.")
    return told


def without_places(message: str) -> list[str]:
    """Its lines, less the places in the code that follow a fault of ours."""
    lines = message.splitlines()
    told = [line for line in lines if not re.fullmatch(r"  \S+:\d+ in \S+", line)]
    if told != lines:
        told.append(
            "This is a fault in reassess. Tell whoever looks after it: at a terminal they are "
            "given its place in the code."
        )
    return told


def with_code(text: str, study: str = "") -> Markup:
    """Given a study's address, a command that has a button there becomes a link to that button.

    One to be used "by hand" does not: it goes past moved data, on which its button would stop.
    """

    def shown(code: re.Match[str]) -> str:
        rest_of_sentence = code.string[code.end() :].partition(".")[0]
        if study and code[1] in _BUTTONS and "by hand" not in rest_of_sentence:
            return '<a href="{}/{}">“{}”</a>'.format(escape(study), *_BUTTONS[code[1]])
        return f"<code>{code[1]}</code>"

    return Markup(re.sub(r"`([^`]+)`", shown, str(escape(text))))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
