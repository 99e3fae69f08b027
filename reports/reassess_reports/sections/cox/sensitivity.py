"""Whether the advised score's hazard ratio holds over follow-up."""

from reassess_reports import wording
from reassess_reports.conclusions import conclusion
from reassess_reports.document import Blocks, Text
from reassess_reports.view import View
from reassess_schema.outputs.conclusions import Sign
from reassess_schema.outputs.cox.questions import CoxQuestion

_OVER_FOLLOW_UP = {
    Sign.YES: "changes over follow-up, so read it as an average",
    Sign.NO_CLEAR_SIGN: "shows no clear change over follow-up",
    Sign.CANNOT_TELL: "could not be tested for change over follow-up",
}


def proportional_hazards(view: View) -> Blocks:
    if not (test := conclusion(view, CoxQuestion.HAZARD_RATIO_CHANGES)) or not test.rule:
        return
    trend = _OVER_FOLLOW_UP[Sign(test.answer)]
    rule = "every rule" if view.row("verdicts")["all_tied"] else test.rule
    yield Text(f"Under {rule}, the score's hazard ratio {trend}{wording.tested(test.p)}.")
