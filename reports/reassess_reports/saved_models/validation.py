"""The page of a validation. It is made twice: from the exact tables, and from the shared ones."""

from reassess.engine.tables import Tables
from reassess.risk.monitoring.validation import Validation
from reassess_reports.document import Answer, Blocks, Document, Section, Text, present, table
from reassess_reports.saved_models.card import DELAYS
from reassess_reports.view import Row, View
from reassess_reports.wording import interval, joined, listed, number, only_if
from reassess_schema.outputs.risk.monitoring import Check, Status
from reassess_schema.outputs.spec import known

_CHECKS = {
    Check.EO: "Expected ÷ observed events",
    Check.SLOPE: "Calibration slope",
    Check.AUC: "AUC",
    Check.GROUPS: "Expected ÷ observed, in the group least like the others",
    Check.PERIODS: "Expected ÷ observed, in the period furthest out",
    Check.CASE_MIX: "Largest shift in a score or covariate, in SDs",
}
_DRIFTS = {
    Check.EO: "the overall level of risk",
    Check.SLOPE: "the spread of risks",
    Check.AUC: "the ranking of people",
    Check.GROUPS: "a group",
    Check.PERIODS: "a period",
    Check.CASE_MIX: "the scores or case mix",
}
_HOW_TO_READ = (
    "Above 1, expected ÷ observed means that the stated risks are too high. Intervals are 95%, and "
    "include the model's own estimation error. With so many figures some will miss by chance, so "
    "“drifted” asks for more than that: a sound model gets it in about one validation in twenty."
)


def validation_page(validation: Validation, tables: Tables) -> Document:
    views = [View(tables, validation.study, outcome=o) for o in validation.risk_models.outcomes]
    until = f", in records that end on {validation.until}" if validation.until else ""
    after = f"after {validation.after}" if validation.after else "of people new to the model"
    scope = f"A saved model, judged on follow-up {after}{until}."
    sections = [
        Section(f"outcome-{at}", f"Outcome {view.outcome}", present(_about(view, validation)))
        for at, view in enumerate(views, 1)
    ]
    sections.append(Section("next", "What to do", present(_advice(validation))))
    answers = {f"Does the model of {view.outcome} still hold?": _answer(view) for view in views}
    return Document(f"Validation: {validation.study.title}", None, scope, answers, [], sections)


def _answer(view: View) -> Answer:
    eo = view.row("monitoring", metric=Check.EO)
    detail = f"Expected ÷ observed is {interval(eo, 'value')}." if known(eo["value"]) else ""
    checks: dict[object, list[str]] = {}
    for row in view.rows("monitoring"):
        checks.setdefault(row["status"], []).append(_DRIFTS[row["metric"]])
    drifted, sound, early = (
        listed(checks.pop(status, [])) for status in (Status.DRIFTED, Status.OK, Status.TOO_EARLY)
    )
    hidden = listed(name for names in checks.values() for name in names)
    untold = only_if(hidden, f"Results for {hidden} are in the restricted report only.")
    untested = only_if(early, f"It is too early to judge {early}.")
    if drifted:
        return Answer(f"It has drifted, in {drifted}.", joined(detail, untested, untold))
    if hidden:
        return Answer("Too few people to show whether it has drifted.", joined(detail, untold))
    if eo["status"] != Status.OK:
        return Answer("It is too early to tell: too few new events are expected so far.", detail)
    if early:
        return Answer(f"It has not clearly drifted in {sound}. {untested}", detail)
    return Answer("No drift was found.", detail)


def _about(view: View, validation: Validation) -> Blocks:
    status = {"Status": lambda row: row["status"] or "hidden"}
    ratio = {"Expected ÷ observed": lambda row: interval(row, "value")}
    yield table(
        DELAYS[validation.delays[view.outcome].source],
        view.rows("monitoring"),
        {
            "Check": _check,
            "Now": lambda row: interval(row, "value"),
            "Held against": lambda row: number(row["reference"]),
            **status,
        },
    )
    yield table(
        "By group. A group has drifted if it differs from the others.",
        [row for row in view.rows("monitoring_groups") if row["group"]],
        {
            "Group": lambda row: f"{row['column']}: {row['group']}",
            **ratio,
            "AUC": lambda row: interval(row, "auc"),
            **status,
        },
    )
    yield table(
        "By period.",
        view.rows("monitoring_periods"),
        {"Period": lambda row: f"{row['first_day']} to {row['last_day']}", **ratio, **status},
    )
    yield table(
        "Scores and case mix.",
        view.rows("monitoring_case_mix"),
        {
            "Input": lambda row: ": ".join(filter(None, [row["input"], row["category"]])),
            "Mean then": lambda row: number(row["mean_then"]),
            "Mean now": lambda row: number(row["mean_now"]),
            "Shift, in SDs": lambda row: interval(row, "value"),
            **status,
        },
    )


def _check(row: Row) -> str:
    days = row["horizon_days"]
    return _CHECKS[row["metric"]] + (f", within {days:.0f} days" if days else "")


def _advice(validation: Validation) -> Blocks:
    yield Text(_HOW_TO_READ)
    yield Text(
        "Where anything has drifted, check the export first: a change in how events are recorded "
        "looks like a change in offending."
    )
    if validation.recalibrated:
        yield Text(
            "If the overall level of risk has drifted, and no group has, "
            "restricted/recalibrated/model.json corrects it. It is used only once you approve it. "
            "If the spread, the ranking or a group has drifted, fit a new model."
        )
    elif validation.after:
        yield Text(
            "Validate again once there is more follow-up. If the model was fitted to none of these "
            "people, as at another agency, --new-people uses their earlier follow-up too."
        )
