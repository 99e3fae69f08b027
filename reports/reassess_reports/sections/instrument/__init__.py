"""The agency's own instrument: its official levels, published norms and cut-offs."""

from reassess_reports.sections.instrument import cutoffs, decisions, rates, words
from reassess_reports.sections.spec import Card, Spec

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
    Spec(
        "instrument",
        _HOLDS,
        rates.does_it_hold,
        "official_levels published_norms first_score_auc instrument_sample",
    ),
    Spec("fairness", "Does it mean the same for each group?", rates.by_group, "instrument_groups"),
    Spec("overrides", "Do overrides help?", decisions.overrides, "override_outcomes"),
    Spec("step-down", "Who could be stepped down?", decisions.step_down),
)
APPENDIX = (
    Spec("bands", "How many reoffend at each score?", rates.other_scales, "score_bands norms"),
    Spec("crossed", "How do official and local levels meet?", decisions.crossed, "levels_crossed"),
    Spec("cutoffs", "What would a cut-off do?", cutoffs.cutoffs, "cutoffs"),
)
