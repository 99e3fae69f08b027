"""The input tables, as they stand once read. Times are whole day numbers by then."""

import pandera.pandas as pa

_PERSON = pa.Column(
    description="Text that identifies the person in every table. 007 and NA are kept as written."
)


def _time(description: str) -> pa.Column:
    return pa.Column("int64", description=description)


def _in_order(table: object) -> object:
    return table["start"] <= table["end"]  # type: ignore[index]


_ORDERED = pa.Check(_in_order, description="`start` is on or before `end`.")


def _optional(description: str) -> pa.Column:
    return pa.Column(required=False, nullable=True, description=description)


_ORDER = {
    "start": _time("The day supervision begins, such as release or the start of probation."),
    "end": _time("Its last day. Blank, a placeholder or a future date: still running."),
    "officer": _optional("Who supervises the person, for the worklists."),
    "office": _optional("Where, for the worklists."),
}
PEOPLE = pa.DataFrameSchema(
    {
        "person_id": _PERSON,
        "birth_date": _optional("It gives `age`: the years from it to each episode's start."),
        "extract_date": _optional("The setting `extract_date` as a column. Any table may have it."),
    },
    name="people",
    description="A row for each person, with any covariates and groups. Without a supervision "
    "table, a row for each order, with that table's columns too.",
)
SUPERVISION = pa.DataFrameSchema(
    {"person_id": _PERSON, **_ORDER},
    checks=_ORDERED,
    name="supervision",
    description="Optional. A row for each order, with any covariates and groups.",
)
ASSESSMENTS = pa.DataFrameSchema(
    {
        "person_id": _PERSON,
        "date": _time("The day of the assessment. It is used from the day after."),
        "rater": pa.Column(required=False, nullable=True, description="Who scored it."),
        "instrument": pa.Column(
            required=False, nullable=True, description="Which scale the row holds, if they vary."
        ),
        "form_id": _optional("What joins the row to its answers."),
        "item": _optional("With `answer`, where the table itself has a row for each answer."),
        "answer": _optional("The answer to `item`."),
        "calculated_level": _optional("One of `[official] levels`, before any override."),
        "final_level": _optional("One of `[official] levels`, after any override."),
    },
    name="assessments",
    description="A row for each assessment, with a column for each scale or for its items.",
)
ANSWERS = pa.DataFrameSchema(
    {
        "form_id": pa.Column(description="The assessment that the answer belongs to."),
        "item": pa.Column(description="The item, as a scale's `items` names it."),
        "answer": pa.Column(description="A number, a numbered answer, or one of `answer_values`."),
    },
    name="answers",
    description="Optional. A row for each answer on a source of assessments.",
)
MERGED_IDS = pa.DataFrameSchema(
    {
        "retired": pa.Column(description="An id that is no longer used."),
        "surviving": pa.Column(description="The id that replaced it, which may be retired too."),
    },
    name="merged_ids",
    description="Optional. A row for each id that was merged into another.",
)
EVENTS = pa.DataFrameSchema(
    {
        "person_id": _PERSON,
        "date": _time("The day of the event. Prefer the offence date to the conviction date."),
        "type": pa.Column(description="The kind of event, as `[outcomes]` names it, or its code."),
        "recorded": _optional("The day on which it reached the records."),
        "disposition": _optional("What became of the charge. It is shown with the event."),
    },
    name="events",
    description="Optional. A row for each reoffence or other event.",
)
CUSTODY = pa.DataFrameSchema(
    {
        "person_id": _PERSON,
        "start": _time("The day of admission."),
        "end": _time("The day of release. Blank: still in custody."),
    },
    checks=_ORDERED,
    name="custody",
    description="Optional. A row for each spell in custody.",
)
PERIODS = pa.DataFrameSchema(
    {
        "person_id": _PERSON,
        "start": _time("The day the spell begins. It counts from the day after."),
        "end": _time("Its last day. Blank: still going on."),
        "exit": _optional("How a programme ended, such as completed or dropped out."),
    },
    checks=_ORDERED,
    name="periods",
    description="Optional. A row for each spell of anything else, such as a programme or a job.",
)

SCHEMAS = {
    s.name: s
    for s in (PEOPLE, SUPERVISION, ASSESSMENTS, ANSWERS, EVENTS, CUSTODY, PERIODS, MERGED_IDS)
}
