"""Who is in the sample, how many reoffend, and how offices and programmes compare."""

from reassess_reports.sections.sample import cohort, offices, people, programmes, reoffending
from reassess_reports.sections.spec import Spec

BODY = (
    Spec("cohort", "Who was analysed?", cohort.who_was_analysed, "left_out ledger"),
    Spec("horizons", "How many reoffend, and how soon?", reoffending.over_time, "recording_delay"),
)
APPENDIX = (
    Spec("sample", "Who is in the sample?", people.the_sample, "sample"),
    Spec("ledger", "What became of each row?", cohort.ledger),
    Spec("programmes", "How do programmes' starters fare?", programmes.starters),
    Spec("offices", "Do offices differ?", offices.offices, "offices"),
)
