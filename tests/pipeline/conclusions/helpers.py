import pandas as pd

from reassess.engine.evidence import Evidence
from reassess_schema.study import Study
from reassess_schema.study.scale import Scale

RISK = Scale(min=0, max=26)
STRENGTHS = Scale(min=0, max=26, higher_is_riskier=False)


def drawn(judge, question, scale=RISK, **tables):
    frames = {name: pd.DataFrame(t).assign(scale="s", outcome="o") for name, t in tables.items()}
    found = judge(Evidence(frames, Study(scales={"s": scale}), "s", "o"))
    return [conclusion for conclusion in found if conclusion.question == question]


def answer(judge, question, scale=RISK, **tables):
    (found,) = drawn(judge, question, scale, **tables)
    return found.answer


def ratio(hr, p, **more):
    return {"hr": hr, "hr_low": None, "hr_high": None, "p": p, "cause": None} | more
