"""The agency's own instrument: its official levels, published norms and cut-offs."""

from reassess_reports.sections.instrument import cutoffs, decisions, rates, words
from reassess_reports.sections.spec import Card, Spec, once
from reassess_reports.view import View

_HOLDS = "Does our instrument hold here?"
CARDS = (
    Card(
        _HOLDS,
        words.does_it_hold,
        "accuracy",
        only_if=lambda view: view.study.official or view.study.norms,
    ),
)
BODY = (
    Spec("instrument", _HOLDS, rates.does_it_hold, once),
    Spec("overrides", "Do overrides help?", decisions.overrides, once),
    Spec("step-down", "Who could be stepped down?", decisions.step_down, once),
)
APPENDIX = (
    Spec("crossed", "How do official and local levels meet?", decisions.crossed, View.by_outcome),
    Spec("cutoffs", "What would a cut-off do?", cutoffs.cutoffs, View.by_every_pair),
)
