"""The model card, as a page for whoever approves the model."""

from reassess_reports.document import Blocks, Bullets, Document, Section, Table, Text, present
from reassess_reports.wording import listed, local_level, number, reading_ratios, span
from reassess_schema.model_card import Estimate, OutcomeCard
from reassess_schema.model_file import DelaySource, ModelFile, OutcomeModel

_METRICS = {
    "auc": ("AUC", "0.5 is chance, and 1 is a perfect ranking"),
    "eo": ("Expected ÷ observed", "above 1, the risks are too high"),
    "slope": ("Calibration slope", "below 1, the risks are too extreme"),
    "brier": ("Brier score", "lower is better"),
}
DELAYS = {
    DelaySource.NONE: "No delay in recording events was found.",
    DelaySource.RECORDED: "Late recording is allowed for, from the events' dates of entry.",
    DelaySource.SAG: "Late recording is allowed for, from a sag in events before the records end. "
    "A real fall in offending would look the same.",
    DelaySource.SETTING: "Follow-up after the study's complete_to was left out.",
}
CANNOT_RANK = (
    "the records cannot tell who is at higher risk, so the risks lie close together and a local "
    "level says little about anyone"
)


def card_page(file: ModelFile) -> Document:
    card = file.card
    models = [
        Section(f"model-{at}", f"Outcome {name}", present(_about(model, card.outcomes[name])))
        for at, (name, model) in enumerate(file.outcomes.items(), 1)
    ]
    limits = Section("limits", "Limits", [Bullets(card.limits)])
    title = f"Model card: {file.title}"
    return Document(title, None, card.data, {}, card.recalibrations, [limits, *models])


def _about(model: OutcomeModel, card: OutcomeCard) -> Blocks:
    yield Text(
        f"It gives the risk of an event of the type {listed(model.event_types, 'or')} within "
        f"{span(model.horizon_days)}, and rests on about {card.events:,} events among "
        f"{card.people:,} people. {DELAYS[model.delay.source]}"
    )
    if model.ranks_people is False:
        yield Text(f"Caution: {CANNOT_RANK}.")
    yield Table(
        f"Its terms, beside time offence-free. {reading_ratios(card.hazard_ratios)}",
        ["Term", "Hazard ratio (95% interval)"],
        [[name, _interval(ratio, 3)] for name, ratio in card.hazard_ratios.items()],
    )
    if accuracy := [
        [name, _interval(card.accuracy[metric], 3), reading]
        for metric, (name, reading) in _METRICS.items()
        if metric in card.accuracy
    ]:
        caption = "Accuracy for people left out of the fit."
        yield Table(caption, ["Measure", "Value (95% interval)", "How to read it"], accuracy)
    if groups := [
        [f"{g.column}: {g.group}", _interval(g.eo), _interval(g.auc)] for g in card.groups
    ]:
        yield Table("Accuracy by group.", ["Group", "Expected ÷ observed", "AUC"], groups)
    if levels := model.levels:
        starts = zip(levels.names, [0, *levels.cut_points], strict=True)
        rows = [[local_level(name), number(100 * risk, 1)] for name, risk in starts]
        yield Table("Where each local level begins.", ["Level", "Risk, in 100"], rows)


def _interval(estimate: Estimate, digits: int = 2) -> str:
    ends = (number(end, digits) for end in (estimate.value, estimate.low, estimate.high))
    return "{} ({} to {})".format(*ends)
