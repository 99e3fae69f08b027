"""A person's risk and local level in words. The figures are those of restricted/caseload.csv."""

from bisect import bisect_right
from dataclasses import dataclass

from reassess.risk.explanation import better_by
from reassess_reports.pages.records import CaseFile, Line, Records
from reassess_reports.pages.risk_parts import RiskPart, risk_parts
from reassess_reports.saved_models.card import CANNOT_RANK
from reassess_reports.wording import capitalised, joined, listed, local_level, only_if, score, span
from reassess_schema.model_file import LevelScale
from reassess_schema.outputs.change.case_files import Status
from reassess_schema.outputs.conclusions import Calibration, Question
from reassess_schema.outputs.risk.questions import Discrimination, RiskQuestion, Spread
from reassess_schema.parts import Part

_UNSURE = "there are too few events to tell how well these risks rank people"
_DOUBTS: dict[Question, dict[str, str]] = {
    RiskQuestion.RISK_RANKS: {
        Discrimination.NO_BETTER_THAN_CHANCE: "these risks did not clearly beat chance",
        Discrimination.TOO_IMPRECISE: _UNSURE,
        Discrimination.CANNOT_TELL: _UNSURE,
        "": "how well these risks rank people is not on record here",
    },
    RiskQuestion.RISK_CALIBRATION: {
        Calibration.TOO_HIGH: "stated risks have been too high",
        Calibration.TOO_LOW: "stated risks have been too low",
    },
    RiskQuestion.RISK_SPREAD: {
        Spread.TOO_WIDE: "high risks were overstated, and low ones understated"
    },
}


@dataclass(frozen=True)
class Risk:
    outcome: str
    headline: str
    detail: str = ""
    level: str | None = None
    levels: tuple[str, ...] = ()
    doubts: str = ""
    parts: tuple[RiskPart, ...] = ()
    ratio: float = 1
    what_if: str = ""


def per_100(risk: float) -> str:
    """Never 0 or 100, which would read as certainty. A rare outcome's levels need the decimal."""
    if risk < 0.0005:
        return "under 0.1"
    return "over 99" if risk >= 0.995 else f"{100 * risk:.{1 if risk < 0.0995 else 0}f}"


def in_100(risk: float) -> str:
    figure = per_100(risk)
    return f"{'about ' * figure[0].isdigit()}{figure} in 100"


def risks(file: CaseFile) -> list[Risk]:
    """One for each outcome, or one that says why there are none."""
    if not (outcomes := file.records.outcomes):
        return []
    firsts = (file.line("caseload", outcome=name) for name in outcomes)
    lines = [line for line in firsts if line]
    if any(line.risk is not None for line in lines) or len({r.reason for r in lines}) > 1:
        return [_risk(file, line, lead=line is lines[0]) for line in lines]
    return [Risk("", f"No risk is stated: {reason(lines[0]) if lines else why_none(file)}.")]


def reason(line: Line) -> str:
    return str(line.reason).replace("has reoffended", "a charge or offence is on record")


def why_none(file: CaseFile) -> str:
    if Part.ACCURACY not in file.records.run.manifest["parts"]:
        return "this run left out the accuracy part"
    if file.episode is None:
        return "they are not on this run's caseload"
    if file.episode.status == Status.UNKNOWN:
        return "risks are only for people who are known to be under supervision"
    return "they are no longer under supervision"


def _risk(file: CaseFile, line: Line, *, lead: bool) -> Risk:
    if line.risk is None:
        return Risk(line.outcome, f"No risk is stated: {reason(line)}.")
    rate = f"{in_100(line.risk)} similar people reoffend within {span(line.horizon_days)}"
    if (scale := file.records.levels.get(line.outcome)) is None:
        alone = "This is from one scale alone. Run the study again for a local level."
        return Risk(line.outcome, f"{rate[0].upper()}{rate[1:]}.", alone)
    said = [f"The rate may be from {per_100(line.risk_low)} to {per_100(line.risk_high)} in 100."]
    warned = [f"{capitalised(caveat)}." for caveat in caveats(file, line)]
    said += [_meaning(scale, line.level), *warned, line.note or ""] if lead else warned
    return Risk(
        line.outcome,
        f"{local_level(line.level)}: {rate}.",
        joined(*said),
        line.level,
        tuple(scale.names),
        doubts(file.records, line.outcome),
        tuple(risk_parts(file, line, scale.percentiles[49])),
        line.risk_ratio,
        _what_if(file, line, scale),
    )


def _what_if(file: CaseFile, line: Line, levels: LevelScale) -> str:
    """Not for someone at large, whose time does not count and whose scores are old."""
    if line.risk_if_clean is None or (file.episode and file.episode.status == Status.AT_LARGE):
        return ""

    def rate(risk: float) -> str:
        return f"{in_100(risk)}, {local_level(levels.names[bisect_right(levels.cut_points, risk)])}"

    scales = file.records.study.scales
    better = listed(
        f"{score(better_by(scale))} {'lower' if scale.higher_is_riskier else 'higher'} on {name}"
        for name, scale in scales.items()
        if not scale.static and vars(line).get(f"value:{name}") is not None
    )
    clean = (
        f"For similar people who go a further year with no event, it is {rate(line.risk_if_clean)}"
    )
    scoring = f"For those who always scored {better}, as far as the scale allows, it is"
    return joined(f"{clean}.", only_if(better, f"{scoring} {rate(line.risk_if_better)}."))


def caveats(file: CaseFile, line: Line) -> list[str]:
    """What is wrong with one stated risk. Both kinds of page say it."""
    types = {name: {*own} for name, own in file.records.study.outcomes.items()}
    # Only a model of format 1 can put a risk above that of an outcome that includes it.
    return [f"this local level rests on a {line.score_gap} score"] * bool(line.score_gap) + [
        f"it cannot really be above the rate for “{other.outcome}”, which includes it"
        for other in file.lines("caseload", horizon_days=line.horizon_days)
        if types[line.outcome] < types[other.outcome] and other.risk is not None
        if other.risk < line.risk and per_100(other.risk) != per_100(line.risk)
    ][:1]


def doubts(records: Records, outcome: str) -> str:
    """What the run concluded against this outcome's risks. Empty if it found nothing."""
    found = {
        question: words.get(records.answers.get((outcome, question), ""))
        for question, words in _DOUBTS.items()
    }
    if records.models[outcome].ranks_people is False:
        found[RiskQuestion.RISK_RANKS] = CANNOT_RANK
    return f"Caution: {'; '.join(said)}." if (said := [*filter(None, found.values())]) else ""


def _meaning(scale: LevelScale, level: str) -> str:
    at, typical = scale.names.index(level), scale.percentiles[49]
    place = bisect_right(scale.cut_points, typical)
    against = "above" if at > place else "below" if at < place else "around"
    return (
        f"Local level {level} means {_rates(scale, at)} in 100, which is {against} the typical "
        f"risk under supervision here ({per_100(typical)} in 100)."
    )


def key_to_levels(scale: LevelScale) -> str:
    return "; ".join(f"{name}, {_rates(scale, at)}" for at, name in enumerate(scale.names))


def _rates(scale: LevelScale, at: int) -> str:
    cuts = [per_100(cut) for cut in scale.cut_points]
    if at in (0, len(cuts)):
        return f"{cuts[-1]} or more" if at else f"up to {cuts[0]}"
    return f"{cuts[at - 1]} to {cuts[at]}"
