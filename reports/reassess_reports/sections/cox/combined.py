"""What each scale and circumstance adds, and whether risk is linear in the score."""

from dataclasses import replace

from reassess_reports import wording
from reassess_reports.conclusions import answer_to, conclusions
from reassess_reports.document import Blocks, Finding, Note, Table, fold, table
from reassess_reports.sections.cox.rules import coefficients
from reassess_reports.sections.instrument.words import overrides_add
from reassess_reports.view import Row, View
from reassess_schema.outputs.conclusions import Rate, Sign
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
_TESTED = (
    "That is a likelihood-ratio test of each scale's score, beyond the terms above it in the "
    "table. The gain in C says how much it adds."
)
_CURVES: dict[str, str] = {
    Sign.YES: "A point means more at some scores than at others",
    Sign.NO_CLEAR_SIGN: "There is no clear sign that a point means more at one end of the scale",
}


def what_each_adds(view: View) -> Blocks:
    if not (steps := view.rows("model_steps")):
        return
    scales = dict.fromkeys(
        r["of_scale"] for r in steps if r["model"] == DEFAULT_MODEL and r["of_scale"]
    )
    by_answer: dict[str, list[str]] = {}
    for scale in scales:
        answer = answer_to(replace(view, scale=scale), CoxQuestion.SCALE_ADDS)
        by_answer.setdefault(answer, []).append(scale)
    said = [
        _ADDS[answer].format(scales=wording.quoted(names), s="s" * (len(names) == 1))
        for answer, names in by_answer.items()
    ]
    yield Finding(
        wording.sentence("; ".join(said)) if said else wording.no_answer(view),
        wording.joined(
            wording.only_if({*by_answer} - {Addition.CANNOT_TELL}, _TESTED), _periods(view)
        ),
    )
    yield _steps(view, DEFAULT_MODEL)
    yield fold(
        "Tests of each step, and every term given the others",
        *map(Note, view.notes(Topic.COMBINED)),
        *_details(view, DEFAULT_MODEL),
    )
    for name in dict.fromkeys(row["model"] for row in steps if row["model"] != DEFAULT_MODEL):
        yield fold(f"Model “{name}”", *_named_model(view, name))


def _named_model(view: View, name: str) -> Blocks:
    """A straight line in the two levels can credit noise, so overrides keep their one answer."""
    terms = {row["term"] for row in view.rows("model_steps", model=name)}
    judged = terms >= {*LEVELS} and view.of_outcome.row("override_effect")
    if terms >= {*LEVELS}:
        yield Note(
            wording.joined(
                "This model is no test of overrides: it takes the calculated level as a straight "
                "line, which can credit noise. Its figures are in the table model_steps.",
                wording.only_if(judged, f"{overrides_add(view.of_outcome)}."),
            )
        )
    if not judged or terms > {*LEVELS}:
        yield _steps(view, name)
        yield from _details(view, name)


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
            "A programme's lines sort people by who stayed, so they are no test of it. The section "
            "on programmes has that.",
        ),
    )


def _steps(view: View, model: str) -> Table | None:
    rows = view.rows("model_steps", model=model)
    if not rows:
        return None
    among = ""
    if rows[0].has("people", "reoffended"):
        people, reoffended = rows[0]["people"], wording.about(view, rows[0]["reoffended"])
        among = f", in {wording.people(view, people)}, of whom {reoffended} reoffended"
    return table(
        f"Each line adds a term to those above it{among}. C is how often the person who "
        "reoffended was ranked above another at risk that day; 0.5 is chance. A gain "
        "leaves out what is learnt merely from who has no score.",
        rows,
        {
            "Term": lambda r: _name(view, r),
            "Hazard ratio": _ratio,
            "C": lambda r: wording.number(r["concordance"], 3),
            "Gain in C": lambda r: wording.interval(r, "gain", 3),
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


def _details(view: View, model: str) -> list[Table | None]:
    tests = table(
        "Each test is of the new term, given any indicator of its missing values. The Wald test "
        "has robust errors.",
        [row for row in view.rows("model_steps", model=model) if known(row["concordance"])],
        {
            "Term": lambda r: r["term"],
            "Hazard ratio for one SD": lambda r: wording.interval(r, "hr_per_sd"),
            "C": lambda r: wording.interval(r, "concordance", 3),
            "χ²": lambda r: wording.number(r["lr_chisq"], 1),
            "df": lambda r: wording.number(r["lr_df"], 0),
            "p": lambda r: wording.p_value(r["lr_p"]),
            "Wald p": lambda r: wording.p_value(r["p"]),
            "AIC": lambda r: wording.number(r["aic"], 1),
            "BIC": lambda r: wording.number(r["bic"], 1),
        },
    )
    return [tests, coefficients("The last step.", view.rows("model_terms", model=model))]


def linearity(view: View) -> Blocks:
    for test in conclusions(view, CoxQuestion.RISK_CURVES):
        if test.answer in _CURVES:
            yield Finding(f"{_CURVES[test.answer]}{wording.tested(test.p)}.")
