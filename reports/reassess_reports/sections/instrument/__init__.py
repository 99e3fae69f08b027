"""The agency's own instrument: its official levels, published norms and cut-offs."""

from reassess_reports.sections.instrument import cutoffs, rates
from reassess_reports.sections.spec import Card, Spec

CARDS: tuple[Card, ...] = ()
BODY = (Spec("published", "Do the published norms hold here?", rates.published_norms),)
APPENDIX = (
    Spec("meaning", "What does a score alone mean?", rates.local_norms),
    Spec("cutoffs", "What would a cut-off do?", cutoffs.cutoffs),
)
