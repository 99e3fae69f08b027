"""What each scale and circumstance adds, in the default model and in any that the study names."""

from dataclasses import replace

from reassess_reports import wording
from reassess_reports.conclusions import answer_to, conclusions
from reassess_reports.document import Blocks, Finding, Note, Table, table
from reassess_reports.view import Row, View
from reassess_schema.outputs.conclusions import Rate
from reassess_schema.outputs.cox.combined import DEFAULT_MODEL
from reassess_schema.outputs.cox.questions import Addition, CoxQuestion
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.spec import known
from reassess_schema.study.sources import LEVELS, PeriodKind

_ADDS: dict[str, str] = {
    Addition.YES: "{scales} add{s} to what is known",
    Addition.A_LITTLE: "{scales} add{s} a little",
    Addition.WRONG_WAY: "{scales} run{s} the wrong way",
    Addition.NO_CLEAR_SIGN: "{scales} add{s} nothing clear",
    Addition.CANNOT_TELL: "these data cannot tell what {scales} add{s}",
}
_WHEN = {"during": "time in “{}”", "after": "time after “{}”"}
_TESTED = "That is a likelihood-ratio test of each scale, beyond the terms above it in the table."
_NO_TEST_OF_OVERRIDES = (
    "The model “{}” is no test of overrides: it takes the calculated level as a straight line, "
    "which can credit noise. Its figures are in the workbook, and the section on overrides has the "
    "answer."
)


def what_each_adds(whole: View) -> Blocks:
    if not (steps := whole.rows("model_steps")):
        return
    tested = any(step["of_scale"] and step.has("lr_p") for step in steps)
    yield Finding(
        wording.by_outcome(whole, _adds) or wording.no_answer(whole.lead),
        wording.joined(wording.only_if(tested, _TESTED), _periods(whole.lead.of_outcome)),
    )
    yield from map(Note, whole.notes(Topic.COMBINED))
    for name in dict.fromkeys(step["model"] for step in steps):
        terms = {step["term"] for step in steps if step["model"] == name}
        if terms >= {*LEVELS}:
            yield Note(_NO_TEST_OF_OVERRIDES.format(name))
        if terms != {*LEVELS} or not whole.row("override_effect"):
            yield _steps(whole, name)


def _adds(view: View) -> str:
    steps = view.rows("model_steps", model=DEFAULT_MODEL)
    by_answer: dict[str, list[str]] = {}
    for scale in dict.fromkeys(step["of_scale"] for step in steps if step["of_scale"]):
        answer = answer_to(replace(view, scale=scale), CoxQuestion.SCALE_ADDS)
        by_answer.setdefault(answer, []).append(scale)
    return "; ".join(
        _ADDS[answer].format(scales=wording.quoted(names), s="s" * (len(names) == 1))
        for answer, names in by_answer.items()
    )


def _periods(view: View) -> str:
    terms: dict[Rate, list[str]] = {}
    kinds = {name: period.kind for name, period in view.study.data.periods.items()}
    for step in view.rows("model_steps", model=DEFAULT_MODEL):
        if kinds.get(step["of_period"], PeriodKind.PROGRAMME) is PeriodKind.PROGRAMME:
            continue
        for effect in conclusions(view, CoxQuestion.RATE_WITH_PERIOD, subject=step["term"]):
            when = _WHEN[step["term"].partition("(")[0]]
            terms.setdefault(Rate(effect.answer), []).append(when.format(step["of_period"]))
    untold = wording.listed(terms.pop(Rate.CANNOT_TELL, []), "or")
    said = "; ".join(
        f"{wording.listed(names)} {wording.RATES[rate]}" for rate, names in terms.items()
    )
    return wording.joined(
        wording.only_if(said, f"Among people with the same scores, {said}."),
        wording.only_if(
            said and PeriodKind.ABSCONDED in kinds.values(),
            "Fewer of an absconder's offences reach the records, so that rate is understated.",
        ),
        wording.only_if(untold, f"There is no estimate for {untold}."),
        wording.only_if(
            PeriodKind.PROGRAMME in kinds.values(),
            "A programme's lines sort people by who stayed, so they are no test of it.",
        ),
    )


def _steps(whole: View, model: str) -> Table | None:
    return table(
        f"The {'default model' if model == DEFAULT_MODEL else f'model “{model}”'}. Each line adds "
        "a term to those above it, and has its hazard ratio at that step. It covers anyone with a "
        "score on any of its scales, so its figures differ a little from one scale's own.",
        whole.rows("model_steps", model=model),
        {
            "Outcome: term": lambda r: f"{r['outcome']}: {_name(whole.of(r), r)}",
            "Hazard ratio": _ratio,
            "χ²": lambda r: wording.number(r["lr_chisq"], 1),
            "p": lambda r: wording.p_value(r["lr_p"]),
            "C": lambda r: wording.number(r["concordance"], 3),
            "Gain in C": lambda r: wording.number(r["gain"], 3),
        },
    )


def _name(view: View, step: Row) -> str:
    """A column of two categories has one ratio, which means nothing without them."""
    terms = view.rows("model_terms", model=step["model"], term=step["term"])
    if len(terms) == 1:
        return wording.term(terms[0])
    unnamed = not terms and step.has("hr") and not step.has("hr_per_sd")
    return str(step["term"]) + wording.only_if(unnamed, " (two values, not named here)")


def _ratio(step: Row) -> str:
    several = known(step["p"]) and not known(step["hr"])
    return step["reason"] or ("several" if several else wording.interval(step, "hr"))
