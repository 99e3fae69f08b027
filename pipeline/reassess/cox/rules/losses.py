"""The accuracy that one model loses against another on the same rows."""

from reassess.stats.accuracy import Metric
from reassess.stats.cox_estimate import Estimate
from reassess.stats.inference import Interval


def loss_against(reference: Metric, own: Metric, estimate: Estimate) -> dict[str, float]:
    """A model's concordance, and how far it falls short of the reference, with a paired interval.

    The estimate says how many clusters there are: with few, the interval uses Student's t.
    """
    loss = reference - own
    paired = Interval.normal(loss.value, loss.se, estimate.critical_value())
    return {"concordance": own.value, **paired.named("loss")}
