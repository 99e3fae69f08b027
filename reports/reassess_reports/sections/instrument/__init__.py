"""The agency's own instrument: its official levels, published norms and cut-offs."""

from reassess_reports.sections.instrument import cutoffs, rates, words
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
BODY = (Spec("instrument", _HOLDS, rates.does_it_hold, once),)
APPENDIX = (Spec("cutoffs", "What would a cut-off do?", cutoffs.cutoffs, View.by_every_pair),)
