"""How those who started a programme fared, beside other people."""

from dataclasses import replace

from reassess_reports import wording
from reassess_reports.conclusions import answer_to
from reassess_reports.document import Blocks, Bullets, Finding, fold, table
from reassess_reports.view import Row, View
from reassess_schema.outputs.cox.questions import CoxQuestion
from reassess_schema.outputs.sample.standing import Standing
from reassess_schema.study.terms import After


def in_programmes(shared: View) -> Blocks:
    rows, rates = shared.rows("programme_change"), shared.rows("programme_reoffending")
    if not (rows or rates):
        return
    first, *rest = [*(_reoffending(shared, row) for row in rates), *map(_answer, rows)]
    caution = (
        "Everyone who started counts, whether or not they stayed. This is an association, not an "
        "effect. People are selected into programmes, for reasons that the scores may not show, "
        "and assessors know who took part."
    )
    leaving = dict.fromkeys(_leaving(row) for row in rows if row.has("share_left_early"))
    yield Finding(first, wording.joined(*leaving, caution))
    yield Bullets(rest) if rest else None
    yield fold(
        "Starters beside others, over the same months since the start",
        table(
            "Reoffending once the planned length has passed, adjusted for caseload and for the "
            "scores at about the time of starting. Some of the others began later.",
            rates,
            {
                "Period, outcome": lambda r: f"{r['period']}, {r['outcome']}",
                "Starters followed": lambda r: wording.count(r, "people"),
                "Of whom reoffended": lambda r: wording.count(r, "events"),
                "Others": lambda r: wording.count(r, "others"),
                "Hazard ratio": lambda r: r["reason"] or wording.interval(r, "hr"),
            },
        ),
        table(
            "Mean scores, with the others' in brackets. Some of the others began later. Both "
            "groups need a score before and after, with no reoffence between.",
            rows,
            {
                "Period, scale": _name,
                "Began": lambda r: wording.count(r, "starters"),
                "Compared": lambda r: wording.count(r, "people"),
                "Others": lambda r: wording.count(r, "others"),
                "Before": lambda r: _beside_others(r, "before"),
                "Change": lambda r: _beside_others(r, "change"),
            },
        ),
        table(
            "Starters' further change after the planned length, with 95% intervals. The "
            "first figure is right if people are chosen for a high recorded score, which tends to "
            "fall anyway. The second is nearer if they are chosen for their real needs. A "
            "difference is called clear only if both show it.",
            rows,
            {
                "Period, scale": _name,
                "Planned days": lambda r: wording.count(r, "period_days"),
                "Adjusted for earlier scores": lambda r: wording.interval(r, "difference"),
                "Not adjusted for them": lambda r: wording.interval(r, "plain"),
            },
        ),
    )


def _reoffending(shared: View, row: Row) -> str:
    view, period = replace(shared, outcome=row["outcome"]), row["period"]
    answer = answer_to(view, CoxQuestion.RATE_WITH_PERIOD, subject=str(After(period)))
    if answer not in wording.RATES:
        return f"For “{period}” and reoffending (“{view.outcome}”), no estimate can be given."
    return (
        f"Starting “{period}” {wording.RATES[answer]} (“{view.outcome}”): a hazard ratio of "
        f"{wording.interval(row, 'hr')}."
    )


def _leaving(row: Row) -> str:
    return (
        f"“{row['period']}” seems planned to last about {wording.count(row, 'period_days')} "
        f"days, and {wording.per_100(row['share_left_early'])} in 100 left early."
    )


def _name(row: Row) -> str:
    return f"{row['period']}, {row['scale']}"


def _beside_others(row: Row, key: str) -> str:
    if not row.has(key, f"others_{key}"):
        return wording.number(row[key], 1)
    return f"{wording.number(row[key], 1)} ({wording.number(row[f'others_{key}'], 1)})"


def _answer(row: Row) -> str:
    period, scale = f"“{row['period']}”", f"“{row['scale']}”"
    if row["standing"] in (Standing.HIGHER, Standing.LOWER) and row.has("difference", "plain"):
        sizes = sorted(abs(row[key]) for key in ("difference", "plain"))
        points = " to ".join(dict.fromkeys(wording.number(size, 1) for size in sizes))
        return (
            f"Starting {period} went with {scale} scores about {points} points "
            f"{row['standing']} than those of similar people."
        )
    if row.has("difference", "plain"):
        one, other = (wording.number(row[key], 1) for key in ("difference", "plain"))
        size = f"{one} points" if one == other else f"{one} or {other} points, by two methods"
        return f"For {period} and {scale}, the difference is not clear ({size})."
    return f"For {period} and {scale}, too few people could be compared to tell."
