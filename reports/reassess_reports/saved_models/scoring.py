"""The page of a scoring, for staff."""

import pandas as pd

from reassess.risk.scoring.moves import margin
from reassess.risk.scoring.scoring import Scoring
from reassess_reports.document import (
    Answer,
    Blocks,
    Bullets,
    Document,
    Section,
    Table,
    Text,
    present,
)
from reassess_reports.saved_models.card import CANNOT_RANK
from reassess_reports.wording import local_level, only_if, span
from reassess_schema.approval import Approval
from reassess_schema.model_file import ModelFile, OutcomeModel
from reassess_schema.outputs.risk.scoring import Move


def scoring_page(
    scoring: Scoring, compared_with: str | None, approval: Approval | None
) -> Document:
    caseload, file = scoring.caseload, scoring.risk_models
    parts = {name: caseload[caseload["outcome"] == name] for name in file.outcomes}
    sections = [
        Section(f"outcome-{at}", f"Outcome {name}", present(_about(own, file, name)))
        for at, (name, own) in enumerate(parts.items(), 1)
    ]
    if scoring.notes:
        sections.insert(0, Section("notes", "Check these", [Bullets(scoring.notes)]))
    against = (
        f"Moves are since {compared_with}." if compared_with else "There is no earlier caseload."
    )
    standing = f"It is {approval}." if approval else "These risks are not approved for use."
    scope = (
        f"Restricted. The caseload on {caseload['made_on'].iloc[0]}, scored by the model in "
        f"model-card.html. {standing} {against} Each person is in caseload.csv, and those who "
        "moved are in level_changes.csv. A risk is a rate among similar people. Local levels come "
        "from the model, and are not the agency's official levels."
    )
    answers = {
        f"Outcome {name}:": _summary(own, file.outcomes[name]) for name, own in parts.items()
    }
    return Document(f"Caseload: {scoring.study.title}", None, scope, answers, [], sections)


def _summary(own: pd.DataFrame, model: OutcomeModel) -> Answer:
    up, down = ((own["moved"] == move).sum() for move in (Move.UP, Move.DOWN))
    moves = only_if(
        own["moved"].notna().any(), f" {up:,} moved up a local level, and {down:,} down."
    )
    doubt = only_if(model.ranks_people is False, f"Caution: {CANNOT_RANK}.")
    return Answer(
        f"{own['risk'].notna().sum():,} of {len(own):,} people have a risk.{moves}", doubt
    )


def _about(own: pd.DataFrame, file: ModelFile, outcome: str) -> Blocks:
    model, clear = file.outcomes[outcome], margin(file.card.outcomes[outcome])
    names = model.levels.names if model.levels else []
    levels = {local_level(name): own[own["level"] == name] for name in names}
    if rows := [
        [n, f"{len(t):,}", f"{100 * t['risk'].mean():.1f}"] for n, t in levels.items() if len(t)
    ]:
        yield Table(
            f"People at each local level, and their mean risk within {span(model.horizon_days)}.",
            ["Level", "People", "Risk, in 100"],
            rows,
        )
    moved = own[own["moved"].isin([Move.UP, Move.DOWN])]
    if causes := [
        [str(cause), *(f"{(rows['moved'] == move).sum():,}" for move in (Move.UP, Move.DOWN))]
        for cause, rows in moved.groupby("moved_by")
    ]:
        yield Table("What moved people's local levels.", ["Moved by", "Up", "Down"], causes)
    if own["moved"].notna().any():
        yield Text(
            f"A move counts once the risk is about {clear - 1:.0%} past the cut-point, in one step "
            "or several. Less than that may be scoring error, though the level changes at once."
        )
    for gap, people in own["score_gap"].replace("", None).value_counts().items():
        yield Text(f"For {people:,}, the local level rests on a {gap} score. Their rows say which.")
    for reason, people in own.loc[own["risk"].isna(), "reason"].value_counts().items():
        yield Text(f"No risk for {people:,}: {reason}.")
