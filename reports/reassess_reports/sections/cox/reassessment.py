"""How often to reassess: what longer intervals would lose, and how a score fades with age."""

from reassess_reports import wording
from reassess_reports.conclusions import conclusion
from reassess_reports.document import Blocks, Finding, Note, fold, table
from reassess_reports.sections.cox.sensitivity import score_ageing
from reassess_reports.view import View
from reassess_schema.outputs.cox.questions import CoxQuestion, Loss
from reassess_schema.outputs.reasons import Topic

_WOULD: dict[str, str] = {
    Loss.CLEARLY: "would do clearly worse",
    Loss.LITTLE: "would do almost as well here",
    Loss.GAINS: "would do no worse here",
    Loss.UNCLEAR: "might do worse",
}


def how_often(view: View) -> Blocks:
    rows = [row for row in view.rows("reassessment_intervals") if row.has("loss")]
    if not (rows or view.row("rhythm").has("usual_gap_days")):
        return
    yield _finding(view)
    if rows:
        yield table(
            f"Using {wording.RULE_WORDS[rows[0]['rule']]} and any covariates, with assessments "
            "left out. The first line is as now. Losses have paired 95% intervals.",
            rows,
            {
                "Days apart": lambda r: r["interval_days"] or "never again",
                "Assessments saved, in 100": lambda r: wording.per_100(r["share_saved"]),
                "Pairs ranked rightly, in 100": lambda r: wording.per_100(r["concordance"], 1),
                "Pairs lost, in 100": lambda r: wording.interval(r, "loss", 1, times=100),
            },
        )
    yield from map(Note, view.notes(Topic.REASSESSMENT))
    yield fold("Does a score fade with age?", *score_ageing(view))


def _finding(view: View) -> Finding:
    rhythm, longer = view.row("rhythm"), conclusion(view, CoxQuestion.LONGER_INTERVAL_LOSES)
    now = wording.joined(
        wording.only_if(
            rhythm.has("usual_gap_days"),
            f"People are usually reassessed every {wording.count(rhythm, 'usual_gap_days')} days.",
        ),
        wording.only_if(
            rhythm.has("overdue_days"),
            f"An assessment is overdue after {wording.count(rhythm, 'overdue_days')} days.",
        ),
    )
    if longer and not longer.at and longer.answer in (Loss.LITTLE, Loss.GAINS):
        return Finding(
            "Reassessing added little to how people were ranked here, so these data point to no "
            "interval.",
            wording.joined("That is no reason to stop: it also serves case planning.", now),
        )
    if not (longer and longer.answer in _WOULD and longer.at):
        return Finding("These data do not show what a longer interval would lose.", now)
    return Finding(
        f"For ranking by risk alone, reassessing every {wording.number(longer.at, 0)} days "
        f"{_WOULD[longer.answer]}.",
        wording.joined("That leaves out what an assessment does for case planning.", now),
    )
