"""What a score alone says: local norms, and whether published norms hold."""

from reassess_reports import wording
from reassess_reports.conclusions import answer_to
from reassess_reports.document import Blocks, Finding, Note, table
from reassess_reports.sections.risk.accuracy import CALIBRATION, calibration_figure
from reassess_reports.view import Row, View
from reassess_schema.outputs.conclusions import Calibration
from reassess_schema.outputs.instrument.questions import InstrumentQuestion
from reassess_schema.outputs.reasons import Topic

_PUBLISHED: dict[str, str] = {
    Calibration.TOO_HIGH: "too high",
    Calibration.TOO_LOW: "too low",
    Calibration.OFF: "off",
    Calibration.NOT_CLEARLY_OFF: "not clearly off",
    Calibration.CANNOT_TELL: "impossible to check",
}


def local_norms(view: View) -> Blocks:
    rows = [row for row in view.rows("norms") if row.has("rate")]
    bands = list({row["from_score"]: row for row in rows}.values())
    if bands:
        ends = [
            f"{wording.in_100(band['rate'])} at {_scores(band)}"
            for band in (bands[0], *bands[1:][-1:])
        ]
        yield Finding(
            f"Reoffending within {wording.span(bands[0]['horizon_days'])} was "
            f"{wording.listed(ends)}.",
            "These are observed rates, by the score on becoming at risk. They are not people's "
            "risks or levels, which use everything known about them and can be quite different.",
        )
    yield from map(Note, view.notes(Topic.NORMS))
    yield table(
        "Scores are put together until enough people reoffended to give a rate, which can still "
        "be out of order by chance. Risk ratios are against the median score's band.",
        bands,
        {
            "Band": _scores,
            "Reoffended, in 100": lambda r: wording.interval(r, "rate", 1, 100),
            "Risk ratio": lambda r: (
                "1"
                if r["risk_ratio_low"] == r["risk_ratio_high"] == 1
                else wording.interval(r, "risk_ratio")
            ),
        },
    )
    yield table(
        "Where each score stands among people on becoming at risk.",
        rows,
        {
            "Score": lambda r: wording.score(r["score"]),
            "Percentile": lambda r: wording.number(r["percentile"], 0),
        },
    )


def _scores(band: Row) -> str:
    low, high = (wording.score(band[end]) for end in ("from_score", "to_score"))
    return f"a score of {low}" if low == high else f"scores of {low} to {high}"


def published_norms(view: View) -> Blocks:
    for row in view.rows("published_norms"):
        verdict = _PUBLISHED[
            answer_to(view, InstrumentQuestion.PUBLISHED_NORMS, subject=row["norms"])
        ]
        outside = "People with scores outside the table are left out."
        yield Finding(
            f"Over {wording.span(row['horizon_days'])}, the rates in {row['norms']} were "
            f"{verdict} here.",
            wording.only_if(not row["covers_all_scores"], outside),
        )
        yield table(
            "Each person once, with the score they had on becoming at risk.",
            [row],
            {**CALIBRATION, "Slope": lambda r: wording.interval(r, "slope")},
        )
        bands = view.rows("published_bands", norms=row["norms"])
        yield calibration_figure(bands, "Published against observed rates.")
    yield from map(Note, view.notes(Topic.PUBLISHED))
