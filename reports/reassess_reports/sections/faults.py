"""Every adverse conclusion, for every scale and outcome. This is the one place that words them."""

from collections.abc import Collection
from dataclasses import replace

from reassess_reports import wording
from reassess_reports.document import Blocks, Bullets, Finding
from reassess_reports.view import Row, View
from reassess_schema.outputs.change.questions import ChangeQuestion as Change
from reassess_schema.outputs.conclusions import CANNOT_TELL, Calibration, Question, Rate, Sign
from reassess_schema.outputs.cox.questions import Addition, Basis, Loss, Prediction
from reassess_schema.outputs.cox.questions import CoxQuestion as Cox
from reassess_schema.outputs.instrument.questions import InstrumentQuestion as Instrument
from reassess_schema.outputs.instrument.questions import Order
from reassess_schema.outputs.risk.questions import Discrimination, Spread
from reassess_schema.outputs.risk.questions import RiskQuestion as Risk
from reassess_schema.parts import Part

TITLE = "What needs attention?"
_MOST_ON_PAGE_ONE = 3
_CHANCE = (
    "Intervals are 95%. Among so many checks one or two can fail by chance, and what is only not "
    "clear may be so for want of reoffences."
)


def _each(answers: Collection[str], sentence: str) -> dict[str, str]:
    return dict.fromkeys(answers, sentence)


def _ranks(who: str) -> dict[str, str]:
    return {
        Discrimination.WORSE_THAN_CHANCE: f"{who} ranked people the wrong way",
        Discrimination.WEAKLY: f"{who} ranked people weakly",
        Discrimination.SLIGHTLY: f"{who} ranked people only slightly better than chance",
        Discrimination.NO_BETTER_THAN_CHANCE: f"{who} ranked people no clearly better than chance",
    }


_OFF = (Calibration.TOO_HIGH, Calibration.TOO_LOW, Calibration.OFF)
_APART = (Rate.HIGHER, Rate.LOWER)
_MOVED = "At the same calculated level, the share moved {} was {{answer}} for {{group}}"
_LOSES = _each([Loss.CLEARLY], "On {scale}, {rule} ranked people less well than the score advised")
ADVERSE: dict[Question, dict[str, str]] = {
    Instrument.LEVELS_IN_ORDER: {
        Order.OUT_OF_ORDER: "{scale} is out of order: some who were placed higher reoffended "
        "clearly less than those just below them"
    },
    Instrument.RATE_IN_GROUP: _each(
        _APART, "Among people alike on {scale}, recorded reoffending was {answer} for {group}"
    ),
    Instrument.OVERRIDES_MISLEAD: {
        Sign.YES: "Overrides go the wrong way: a higher final level went with less reoffending"
    },
    Instrument.INSTRUMENT_RANKS: _ranks("Taken alone at the start, {scale}"),
    Instrument.PUBLISHED_NORMS: _each(_OFF, "The published rates for {scale} were {answer}"),
    Instrument.PUBLISHED_SPREAD: {
        Spread.TOO_WIDE: "The published rates for {scale} rise more steeply than those here",
        Spread.TOO_NARROW: "The published rates for {scale} rise less steeply than those here",
    },
    Instrument.MOVED_UP_IN_GROUP: _each(_APART, _MOVED.format("up")),
    Instrument.MOVED_DOWN_IN_GROUP: _each(_APART, _MOVED.format("down")),
    Instrument.STEP_DOWN_RATE: {
        Rate.HIGHER: "People who met the rule for stepping down reoffended more than others",
        Rate.NO_CLEAR_DIFFERENCE: "People who met the rule for stepping down were not clearly "
        "safer than others",
    },
    Cox.SCALE_PREDICTS: {
        Prediction.WRONG_WAY: "{scale} runs the wrong way: scores that the study calls riskier "
        "went with less reoffending",
        Prediction.NO_CLEAR_SIGN: "{scale} did not clearly predict reoffending",
        Prediction.SECOND_TERM_ONLY: "{scale} predicted only through its latest departure",
    },
    Cox.SCALE_ADDS: {
        Addition.WRONG_WAY: "Given the other factors, {scale} runs the wrong way",
        Addition.NO_CLEAR_SIGN: "{scale} added nothing clear to the other factors",
    },
    Cox.BASIS_OF_ADVICE: _each(
        (Basis.LEAD_JUST_BEFORE_EVENT, Basis.LEAD_UNCHECKED),
        "Recent scores on {scale} may reflect offences that were not yet on record",
    ),
    Cox.LATEST_SCORE_LOSES: _LOSES,
    Cox.HAND_MEAN_LOSES: _LOSES,
    Cox.HAZARD_RATIO_CHANGES: {
        Sign.YES: "The link between {scale} and reoffending changes over follow-up, so its hazard "
        "ratio is an average"
    },
    Cox.RISK_CURVES: {Sign.YES: "A point on {scale} means more at some scores than at others"},
    Cox.RATE_WITH_PERIOD: {Rate.HIGHER: "The term {subject} went with more reoffending"},
    Change.STUDY_SEM: _each(_OFF, "The study file's rater noise for {scale} is {answer}"),
    Change.SCORES_COPIED: {
        Sign.YES: "Scores on {scale} seem to be carried over from the last form, which hides "
        "error and delays real change"
    },
    Change.RATERS_DIFFER: {Sign.YES: "Raters or offices differ in how harshly they score {scale}"},
    Risk.RISK_CALIBRATION: _each(_OFF, "Overall, the risks were {answer}"),
    Risk.RISK_SPREAD: {
        Spread.TOO_WIDE: "The risks are too extreme: high ones were too high, and low ones too low",
        Spread.TOO_NARROW: "The risks are too alike: high ones were too low, and low ones too high",
    },
    Risk.RISK_GROUP_CALIBRATION: _each(
        _OFF, "Compared with other groups, risks were {answer} for {group}"
    ),
    Risk.RISK_GROUP_RANKS_WORSE: {Sign.YES: "People were ranked less well within {group}"},
    Risk.RISK_RANKS: _ranks("The risks"),
    Risk.FORECAST_CALIBRATION: {
        **_each(_OFF, "Tried on earlier years, the forecast ran {answer} more than once"),
        Calibration.OFF: "Tried on earlier years, the forecast missed its range more than once",
    },
}
"""A sentence for each adverse answer to each question. In each topic the gravest come first."""

_STATISTICS = {
    "hr": "hazard ratio",
    "auc": "AUC",
    "eo": "stated ÷ observed",
    "slope": "slope",
    "rate_ratio": "ratio",
    "sem": "SEM here",
}


def adverse(view: View, questions: Collection[Question] = ADVERSE) -> dict[str, list[Row]]:
    """Each sentence, with the rows of `conclusions` that it stands for, whatever their outcome."""
    view, said = replace(view, outcome=""), dict[str, list[Row]]()
    for question in (question for question in ADVERSE if question in questions):
        for row in view.rows("conclusions", question=question):
            if sentence := ADVERSE[question].get(row["answer"]):
                words = sentence.format(
                    scale=view.of(row).name,
                    answer=row["answer"],
                    subject=row.subject,
                    group=f"{row.subject} “{row.group}”",
                    rule=wording.RULE_WORDS.get(row.rule, "a simpler score"),
                )
                said.setdefault(wording.capitalised(words), []).append(row)
    return said


def in_brief(view: View, found: dict[str, list[Row]]) -> str:
    """For page one: without figures, and only the gravest few."""
    said = []
    for sentence, rows in found.items():
        outcomes = [*dict.fromkeys(row.outcome for row in rows if row.outcome)]
        named = outcomes and len(view.study.modelled) > 1
        said.append(sentence + wording.only_if(named, f" ({wording.quoted(outcomes)})") + ".")
    if len(said) > _MOST_ON_PAGE_ONE + 1:
        said[_MOST_ON_PAGE_ONE:] = [f"{len(said) - _MOST_ON_PAGE_ONE} more are under “{TITLE}”"]
    return " ".join(said)


def section(whole: View) -> Blocks:
    found, rows = adverse(whole), whole.rows("conclusions")
    if not rows:
        return
    skipped = [part for part in Part if part not in whole.parts]
    untold = sum(row["answer"] == CANNOT_TELL for row in rows)
    yield Finding(
        "These checks went against the instrument, its scoring or the risks."
        if found
        else f"No check {'that was run' if whole.exact else 'shown here'} gave an adverse result.",
        wording.joined(
            wording.only_if(found, _CHANCE),
            wording.only_if(skipped, f"This run left out the checks in {wording.quoted(skipped)}."),
            wording.only_if(untold, f"For {untold} others these data cannot tell."),
            wording.only_if(not whole.exact, "Any that rest on few people are for staff only."),
        ),
    )
    if found:
        yield Bullets([_with_evidence(whole, *fault) for fault in found.items()])


def _with_evidence(whole: View, sentence: str, rows: list[Row]) -> str:
    each = [": ".join(filter(None, [row.outcome, _evidence(whole, row)])) for row in rows]
    return sentence + wording.only_if(any(each), f" [{'; '.join(filter(None, each))}]") + "."


def _evidence(whole: View, row: Row) -> str:
    if row.statistic in _STATISTICS and row.has("value"):
        figures = wording.interval(row, "value")
        return (
            f"{_STATISTICS[row.statistic]} {figures if whole.exact else wording.unpadded(figures)}"
        )
    return wording.tested(row.p).strip(" ()")
