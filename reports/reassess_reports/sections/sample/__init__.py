"""Who is in the sample, how many reoffend, and how offices and programmes compare."""

from reassess_reports.sections.sample import cohort, delay, offices, people, programmes, reoffending
from reassess_reports.sections.spec import Spec, once
from reassess_reports.view import View

BODY = (
    Spec("cohort", "Who was analysed?", cohort.who_was_analysed, once),
    Spec("horizons", "How many reoffend, and how soon?", reoffending.over_time, once),
    Spec("delay", "Are recent offences missing from the records?", delay.delay, View.by_outcome),
    Spec("programmes", "How do programmes' starters fare?", programmes.in_programmes, once),
    Spec("offices", "Do offices differ?", offices.offices, once),
)
APPENDIX = (Spec("sample", "Who is in the sample?", people.the_sample, once),)
