"""Which score to use, what the simpler ones lose, and how often to reassess."""

from collections.abc import Iterator
from itertools import takewhile

from reassess.engine.evidence import Evidence, estimate
from reassess.engine.rows import Row
from reassess_schema.outputs.conclusions import Conclusion
from reassess_schema.outputs.cox.questions import CoxQuestion, Loss

SMALL_LOSS = 0.01
"""A loss of concordance that does not matter: one pair of people in a hundred."""
HAND_MEANS = ("mean2", "mean3")
"""The rules that an officer can work out with a pencil."""


def score_to_use(evidence: Evidence) -> Iterator[Conclusion]:
    if not (advice := evidence.row("advice")):
        return
    for question, answer in (
        (CoxQuestion.SCORE_TO_USE, advice.rule),
        (CoxQuestion.BASIS_OF_ADVICE, advice.basis),
    ):
        yield Conclusion(
            question,
            answer,
            advice.cause,
            rule=advice.rival,
            at=advice.lag_days,
            statistic="lead",
            value=advice.lead,
            threshold=advice.lead_needed,
        )


def simpler_rules(evidence: Evidence) -> Iterator[Conclusion]:
    """What the latest score, the first score and a mean worked by hand each lose."""
    losses = {row.rule: row for row in evidence.rows("models") if row.loss is not None}
    means = [losses[rule] for rule in HAND_MEANS if rule in losses]
    # The simpler mean if it will do, and otherwise the one that loses less.
    will_do = (mean for mean in means if _loss(mean) in (Loss.LITTLE, Loss.GAINS))
    by_hand = next(will_do, min(means, key=lambda mean: mean.loss, default=None))
    for question, row in (
        (CoxQuestion.LATEST_SCORE_LOSES, losses.get("latest")),
        (CoxQuestion.FIRST_SCORE_LOSES, losses.get("first")),
        (CoxQuestion.HAND_MEAN_LOSES, by_hand),
    ):
        if row:
            yield Conclusion(
                question, _loss(row), rule=row.rule, threshold=SMALL_LOSS, **estimate(row, "loss")
            )


def reassessing_less_often(evidence: Evidence) -> Iterator[Conclusion]:
    """For the longest interval that loses little, as all shorter ones do; or else the shortest.

    The last is never reassessing. If even that loses little, `at` is blank: no interval is advised.
    """
    if not (longer := evidence.rows("reassessment_intervals")[1:]):
        return
    harmless = list(takewhile(lambda row: _loss(row) in (Loss.LITTLE, Loss.GAINS), longer))
    row = harmless[-1] if harmless else longer[0]
    yield Conclusion(
        CoxQuestion.LONGER_INTERVAL_LOSES,
        _loss(row),
        rule=row.rule,
        at=row.interval_days,
        threshold=SMALL_LOSS,
        **estimate(row, "loss"),
    )


def _loss(row: Row) -> Loss:
    """A loss is little only if its interval rules out one that matters."""
    if row.loss_high < 0:
        return Loss.GAINS
    if row.loss_high < SMALL_LOSS:
        return Loss.LITTLE
    return Loss.CLEARLY if row.loss_low > 0 else Loss.UNCLEAR
