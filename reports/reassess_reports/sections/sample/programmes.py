"""How participants' scores changed, beside other people's."""

from reassess_reports import wording
from reassess_reports.document import Blocks, Finding, fold, table
from reassess_reports.view import Row, View
from reassess_schema.outputs.sample.standing import Standing


def in_programmes(shared: View) -> Blocks:
    rows = shared.rows("programme_change")
    if not rows:
        return
    first, *rest = map(_answer, rows)
    caution = (
        "This is an association, not an effect. People are selected into programmes, for reasons "
        "that the scores may not show, and assessors know who took part."
    )
    yield Finding(first, wording.joined(*rest, caution))
    yield fold(
        "Participants beside others, over the same months since the start",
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
            "Participants' further change for the period's usual length, with 95% intervals. The "
            "first figure is right if people are chosen for a high recorded score, which tends to "
            "fall anyway. The second is nearer if they are chosen for their real needs. A "
            "difference is called clear only if both show it.",
            rows,
            {
                "Period, scale": _name,
                "Usual days": lambda r: wording.count(r, "period_days"),
                "Adjusted for earlier scores": lambda r: wording.interval(r, "difference"),
                "Not adjusted for them": lambda r: wording.interval(r, "plain"),
            },
        ),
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
            f"Taking part in {period} went with {scale} scores about {points} points "
            f"{row['standing']} than those of similar people."
        )
    if row.has("difference", "plain"):
        one, other = (wording.number(row[key], 1) for key in ("difference", "plain"))
        size = f"{one} points" if one == other else f"{one} or {other} points, by two methods"
        return f"For {period} and {scale}, the difference is not clear ({size})."
    return f"For {period} and {scale}, too few people could be compared to tell."
