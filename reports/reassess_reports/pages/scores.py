"""One scale on a person's page: the score to use, the verdict on change, and the items."""

from collections.abc import Iterator
from dataclasses import dataclass

from reassess_reports.pages.records import CaseFile, Line
from reassess_reports.wording import listed, score
from reassess_schema.outputs.change.case_files import Entry
from reassess_schema.outputs.change.categories import Baseline, ChangeCategory, Direction, Verdict
from reassess_schema.rules import RULES
from reassess_schema.study.scale import Scale

_HIGH_NEED = 0.6
"""The share of an item's range from which it is listed as a need."""
_WAYS = {Direction.IMPROVED: "improvement", Direction.DETERIORATED: "deterioration"}
_BY_INDEX = {
    ChangeCategory.IMPROVED: "That is a reliable improvement",
    ChangeCategory.DETERIORATED: "That is a reliable deterioration",
    ChangeCategory.UNCHANGED: "That is not reliable change: rater noise could explain it",
}


@dataclass(frozen=True)
class Said:
    headline: str
    detail: str = ""
    alarming: bool = False


@dataclass(frozen=True)
class ScaleSummary:
    name: str
    about: str
    statements: list[Said]
    history: str


def points(value: float) -> str:
    return score(_rounded(value))


def scored(value: float, line: Line) -> str:
    """A day's score, from its row of `assessments` or `current_scores`."""
    if (line.scorings or 1) == 1:
        return score(value)
    low, high = score(line.lowest), score(line.highest)
    own = f"scores of {low} and" if line.scorings == 2 else f"{line.scorings} scores, from {low} to"
    return f"{score(value)} (the mean of that day's {own} {high})"


def _rounded(value: float) -> float:
    """Under 1 it has two decimals, for scales that run from 0 to 1."""
    return round(value, 1 if abs(value) >= 1 else 2)


def _in_points(value: float) -> str:
    return f"{points(value)} {'point' if points(value) == '1' else 'points'}"


def summaries(file: CaseFile) -> list[ScaleSummary]:
    """A retired scale comes last, and only for those who were scored on it."""
    scales, retired = file.records.study.scales, file.records.retired
    old = [name for name in retired if file.lines("assessments", scale=name)]
    return [summary(file, name) for name in (*(n for n in scales if n not in retired), *old)]


def summary(file: CaseFile, name: str) -> ScaleSummary:
    scale, history = file.records.study.scales[name], file.lines("assessments", scale=name)
    about = f"{score(scale.min)} to {score(scale.max)}; "
    about += f"{'higher' if scale.higher_is_riskier else 'lower'} is riskier"
    if name in file.records.retired:
        about += f"; retired from {file.records.day(file.records.retired[name])}"
    statements = [_score_to_use(file, name, history)]
    if late := file.line("overdue", scale=name):
        statements.append(Said("Overdue.", f"{waiting(late).capitalize()}.", alarming=True))
    if history and file.on_caseload and name not in file.records.retired:
        statements += _needs(file, scale, history)
    if len(history) > 1:
        verdict = file.line("current_change", scale=name)
        statements.append(_change(file, verdict, history) if verdict else _by_index(file, name))
        acute = verdict is not None and verdict.compared_with == Baseline.USUAL
        statements += _items(file, scale, history, acute)
    elif history:
        statements.append(
            Said("Assessed once in this episode,", "so nothing can be said of change.")
        )
    return ScaleSummary(name, about, statements, _history(file, name))


def waiting(late: Line) -> str:
    """From a row of `overdue`."""
    since = "last assessed {} days ago" if late.ever_assessed else "not assessed in {} days"
    return since.format(f"{late.days_waiting:,}")


def _score_to_use(file: CaseFile, name: str, history: list[Line]) -> Said:
    scale, day = file.records.study.scales[name], file.records.day
    if not (now := file.line("current_scores", scale=name)):
        if not history:
            return Said("No assessment in this episode." if file.episode else "No score is held.")
        now = Line(**vars(history[-1]), latest=history[-1].score)
    if not file.on_caseload or name in file.records.retired:
        side = _side_of_cutoff(scale, now.latest)
        return Said(f"Last score: {scored(now.latest, now)}.", f"It is from {day(now.date)}.{side}")
    latest = f"The latest is {scored(now.latest, now)}, from {day(now.date)}."
    if now.score is None:
        return Said("No score to use today.", f"Scores last {scale.expires_days} days. {latest}")
    rule = RULES[now.rule]
    alone = now.rule == "latest" or (now.assessments == 1 and not rule.needs_drift_model)
    if alone and not now.restated and (now.scorings or 1) == 1:
        value, phrase, latest = now.latest, f"the latest score, from {day(now.date)}", ""
    else:
        phrase = RULES["filtered"].definition if rule.needs_drift_model else rule.phrase
        phrase = "the latest score" if alone else phrase
        phrase += ", allowing for a change in how everyone is scored" * bool(now.restated)
        value = _rounded(now.score)
    detail = f"That is {phrase}.{_side_of_cutoff(scale, value)} {latest}"
    return Said(f"Score to use today: {score(value)}.", detail.strip())


def _side_of_cutoff(scale: Scale, value: float) -> str:
    if scale.cutoff is None:
        return ""
    side = "on" if (value - scale.cutoff) * scale.direction >= 0 else "not on"
    return f" It is {side} the risky side of the cut-off ({score(scale.cutoff)})."


def verdict_name(verdict: Line) -> str:
    if verdict.verdict == Verdict.WITHIN_NOISE:
        return f"sharp {_way(verdict.sharp_move)}" if verdict.sharp_move else "within noise"
    sure = "clear" if verdict.verdict == Verdict.CLEAR else "possible"
    return f"{sure} {_WAYS[verdict.direction]}"


def _way(move: float) -> str:
    return "rise" if move > 0 else "fall"


def deteriorated(verdict: Line, scale: Scale) -> bool:
    called = verdict.direction == Direction.DETERIORATED and verdict.verdict != Verdict.WITHIN_NOISE
    return bool(called or (verdict.sharp_move or 0) * scale.direction > 0)


def _change(file: CaseFile, verdict: Line, history: list[Line]) -> Said:
    scale = file.records.study.scales[verdict.scale]
    said = [_move(file, verdict, history[0], history[-1]), *_grounds(scale, verdict, len(history))]
    if abs(shift := verdict.rater_shift or 0) >= verdict.real_points / 4:
        said.append(
            f"That allows for a change of rater, which {'added' if shift > 0 else 'took off'} "
            f"about {_in_points(abs(shift))}."
        )
    if shift := verdict.scoring_shift:
        said.append(
            f"A change in how everyone is scored {'added' if shift > 0 else 'took off'} about "
            f"{_in_points(abs(shift))} in between. The verdict and the score to use allow for it."
        )
    if verdict.verdict != Verdict.WITHIN_NOISE and verdict.scale in file.records.floors:
        said.append("The chance may be lower if forms come pre-filled.")
    in_use = verdict.scale not in file.records.retired
    unsure = verdict.verdict == Verdict.POSSIBLE or _only_sharp(verdict)
    if unsure and file.on_caseload and in_use:
        said.append("Confirm the change at the next assessment.")
    said += _beside_offences(file, history)
    headline = f"{verdict_name(verdict).capitalize()}."
    return Said(headline, " ".join(said), deteriorated(verdict, scale))


def _only_sharp(verdict: Line) -> bool:
    return bool(verdict.sharp_move and verdict.verdict == Verdict.WITHIN_NOISE)


def _move(file: CaseFile, verdict: Line, first: Line, last: Line) -> str:
    latest = f"{scored(verdict.latest, last)} on {file.records.day(verdict.date)}"
    if verdict.compared_with == Baseline.USUAL:
        return f"The score was {latest}, against their usual {points(verdict.baseline)}."
    then = f"{scored(first.score, first)} on {file.records.day(first.date)}"
    return f"The score was {then}, and {latest}."


def _grounds(scale: Scale, verdict: Line, assessments: int) -> Iterator[str]:
    """A chance is given only for the way that the score moved."""
    moved = verdict.latest - verdict.baseline
    if step := verdict.sharp_move:
        yield (
            f"The latest is a sharp {_way(step)} from {points(verdict.latest - step)}, "
            "more than rater noise usually gives."
        )
    # The estimates themselves would be a second answer beside the score to use.
    size = moved if verdict.estimate_now is None else verdict.estimate_now - verdict.estimate_then
    if points(size) != points(moved):
        trend = f"a {_way(size)} of {_in_points(abs(size))}" if _rounded(size) else "no move"
        # The chance is shrunk towards the cohort and this move is not, so the two may be far apart.
        yield (
            f"Before any allowance for noise, their {assessments} assessments together show "
            f"{trend}. The verdict weighs that against rater noise, and against how much other "
            "people really change."
        )
    judged = scale.direction * (1 if verdict.direction == Direction.DETERIORATED else -1)
    if moved * judged > 0 and not _only_sharp(verdict):
        yield (
            f"The chance of a real {_way(moved)} of over {_in_points(verdict.real_points)} is "
            f"{_chance(verdict.probability)} in 100."
        )
    elif verdict.verdict == Verdict.WITHIN_NOISE:
        yield "Taken together, the scores show no settled change."


def _chance(probability: float) -> str:
    """Rounded down, so that it never reaches the figure at which a stronger verdict begins."""
    whole = int(100 * probability)
    return "under 1" if whole < 1 else "over 99" if whole >= 99 else f"about {whole}"


def _beside_offences(file: CaseFile, history: list[Line]) -> Iterator[str]:
    days = [line.start for line in file.entries(Entry.OFFENCE)]
    if days and days[-1] > history[-1].date:
        yield "A charge or offence is dated after the latest assessment."
    if days and days[0] <= history[-1].date:
        yield "This includes scores given after a charge or offence."


def _by_index(file: CaseFile, name: str) -> Said:
    """A run of format 1 has the reliable change index, and no verdict."""
    change = None if file.episode else file.line("change", scale=name)
    if change is None or change.category not in _BY_INDEX:
        return Said("No verdict on change.", "This run could not tell it from rater noise.")
    return Said(
        f"The score went from {score(change.first)} to {score(change.last)}. "
        f"{_BY_INDEX[change.category]}.",
        "Scores given after a reoffence are left out.",
        change.category == ChangeCategory.DETERIORATED,
    )


def _forms(scale: Scale, history: list[Line]) -> dict[int, dict[str, float]]:
    """By date, the items that were scored. A day with none is left out."""
    cells = {line.date: vars(line) for line in history}
    forms = {
        day: {item: own[key] for item in scale.items if own.get(key := f"item:{item}") is not None}
        for day, own in cells.items()
    }
    return {day: form for day, form in forms.items() if form}


def _needs(file: CaseFile, scale: Scale, history: list[Line]) -> Iterator[Said]:
    """The latest form's items that are well towards their risky end, or else the nearest to it."""
    for day, form in [*_forms(scale, history).items()][-1:]:
        ends = {item: scale.item_range(item)[:: _riskier_way(scale, item)] for item in form}
        share = {item: (form[item] - best) / (worst - best) for item, (best, worst) in ends.items()}
        least = min(max(share.values()), _HIGH_NEED)
        said = listed(
            f"{item} ({score(form[item])}"
            + (f" of {score(worst)})" if worst > best else "; lower is worse)")
            for item, (best, worst) in sorted(ends.items(), key=lambda end: -share[end[0]])
            if share[item] >= least > 0
        )
        yield Said(f"Highest needs, on {file.records.day(day)}.", f"{said or 'No item shows one'}.")


def _items(file: CaseFile, scale: Scale, history: list[Line], acute: bool) -> Iterator[Said]:
    """From the first form with items to the last. On an acute scale, between the last two."""
    if len(dates := [*(forms := _forms(scale, history))]) < 2:
        return
    since, until = dates[-2 if acute else 0], dates[-1]
    moves = [
        (item, was, forms[until][item])
        for item, was in forms[since].items()
        if item in forms[until]
    ]
    moves.sort(key=lambda move: -abs(move[2] - move[1]))
    said = []
    for word, sign in (("Worse", 1), ("Better", -1)):
        moved = [
            f"{item} ({score(was)}\u00a0→\u00a0{score(now)})"
            for item, was, now in moves
            if (now - was) * _riskier_way(scale, item) * sign > 0
        ]
        said += [f"{word}: {listed(moved)}."] * bool(moved)
    between = f"{file.records.day(since)} and {file.records.day(until)}"
    yield Said(f"Items, between {between}.", " ".join(said) or "None moved.")


def _riskier_way(scale: Scale, item: str) -> int:
    turned = (item in scale.reversed_items) != (item in scale.subtracted_items)
    return -scale.direction if turned else scale.direction


def _history(file: CaseFile, name: str) -> str:
    """Those of earlier episodes too."""
    every = file.records.lines("assessments", file.person_id)
    days = {line.date: line for line in every if line.scale == name}
    said = [
        f"{file.records.day(day)}: {scored(days[day].score, days[day])}" for day in sorted(days)
    ]
    means = " On a day with several scores, each item is a mean too." * any(
        (line.scorings or 1) > 1 for line in days.values()
    )
    return f"All scores. {'; '.join(said)}.{means}" if said else ""
