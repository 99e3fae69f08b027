"""Conclusions about a scale's scores, which need no outcome."""

from collections.abc import Iterator

from reassess.engine.evidence import Evidence, estimate
from reassess_schema.outputs.change.questions import ChangeQuestion
from reassess_schema.outputs.conclusions import Calibration, Conclusion, Sign
from reassess_schema.outputs.sample.offices import OfficeMeasure
from reassess_schema.outputs.sample.standing import Standing

COPIED_SHARE = 0.02
"""Scores are being copied when this share of reassessments, beyond chance, repeat the last."""
RATER_SPREAD_IN_SEMS = 1 / 3
"""Raters differ when the SD of their harshness is more than this part of the SEM."""


def study_sem(evidence: Evidence) -> Iterator[Conclusion]:
    """The study file's SEM, against the 95% interval of the one estimated from the data."""
    if not (given := evidence.row("measurement", source="study")):
        return
    if not (local := evidence.row("measurement", best=True)):
        yield Conclusion(ChangeQuestion.STUDY_SEM, Calibration.CANNOT_TELL)
        return
    if not (given.has("sem") and local.has("sem_low", "sem_high")):
        answer = Calibration.CANNOT_TELL
    elif local.sem_low <= given.sem <= local.sem_high:
        answer = Calibration.NOT_CLEARLY_OFF
    elif given.sem < local.sem_low:
        answer = Calibration.TOO_LOW
    else:
        answer = Calibration.CANNOT_TELL if local.floor else Calibration.TOO_HIGH
    yield Conclusion(
        ChangeQuestion.STUDY_SEM, answer, threshold=given.sem, **estimate(local, "sem")
    )


def scores_copied(evidence: Evidence) -> Iterator[Conclusion]:
    if copying := evidence.row("copying"):
        statistic = "items_carried" if copying.items_carried else "copied_share"
        if (share := copying.items_carried or copying.copied_share) is None:
            answer = Sign.CANNOT_TELL
        else:
            answer = Sign.YES if share >= COPIED_SHARE else Sign.NO_CLEAR_SIGN
        yield Conclusion(
            ChangeQuestion.SCORES_COPIED,
            answer,
            statistic=statistic,
            value=share,
            threshold=COPIED_SHARE,
        )


def raters_differ(evidence: Evidence) -> Iterator[Conclusion]:
    """Whether raters differ, either one from another or office from office."""
    raters, offices = evidence.row("rater_summary"), evidence.rows("office_harshness")
    if not (raters or offices):
        return
    if not (error := evidence.row("measurement", used=True)).sem:
        yield Conclusion(ChangeQuestion.RATERS_DIFFER, Sign.CANNOT_TELL)
        return
    limit, rater_sd = RATER_SPREAD_IN_SEMS * error.sem, raters.harshness_sd
    clear = [o for o in offices if o.harshness_low * o.harshness_high > 0]
    furthest = max(clear, key=lambda office: abs(office.harshness), default=None)
    if furthest and abs(furthest.harshness) > limit and (rater_sd or 0) <= limit:
        figures = estimate(furthest, "harshness")
        figures["statistic"] = "office_harshness"
        yield Conclusion(ChangeQuestion.RATERS_DIFFER, Sign.YES, threshold=limit, **figures)
    elif rater_sd is None:
        yield Conclusion(ChangeQuestion.RATERS_DIFFER, Sign.CANNOT_TELL)
    else:
        # An office's high scores may be its raters' or its caseload's, and only movers can say.
        otherwise = Sign.CANNOT_TELL if _an_office_stands_out(evidence) else Sign.NO_CLEAR_SIGN
        yield Conclusion(
            ChangeQuestion.RATERS_DIFFER,
            Sign.YES if rater_sd > limit else otherwise,
            statistic="harshness_sd",
            value=rater_sd,
            threshold=limit,
        )


def _an_office_stands_out(evidence: Evidence) -> bool:
    offices = evidence.rows("offices", measure=OfficeMeasure.FIRST_SCORE)
    return any(office.standing in (Standing.HIGHER, Standing.LOWER) for office in offices)


def best_growth_model(evidence: Evidence) -> Iterator[Conclusion]:
    if fitted := [model for model in evidence.rows("growth") if model.bic is not None]:
        best = min(fitted, key=lambda model: model.bic)
        yield Conclusion(
            ChangeQuestion.BEST_GROWTH_MODEL, best.model, statistic="bic", value=best.bic
        )
