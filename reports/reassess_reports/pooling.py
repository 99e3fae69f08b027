"""The report and the folder of several agencies together."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from reassess.engine.evidence import Evidence
from reassess.engine.rows import Row
from reassess.pooling.agencies import Agency
from reassess.pooling.pool import Pooling
from reassess_reports import wording
from reassess_reports.document import (
    Answer,
    Blocks,
    Bullets,
    Document,
    Figure,
    Section,
    Table,
    Text,
    present,
    table,
)
from reassess_reports.render import html
from reassess_reports.render.charts.estimates import intervals
from reassess_reports.render.docx import write_word
from reassess_reports.store.files import write_csv
from reassess_reports.store.staging import check_free, staged
from reassess_reports.wording import NONE, interval, joined, number, only_if
from reassess_schema.outputs.pooling import Estimate, Side

# For each estimate: its question, what it is, and how to read it.
_ABOUT = {
    Estimate.REAL_CHANGE: (
        "Does change matter?",
        "Hazard ratio for a point of true change",
        "A link does not show that lowering a score lowers risk. Pre-filled forms, and scores that "
        "follow the offence, can each add 0.02 to 0.03 to this ratio, and pooling keeps that bias. "
        "It says little about an acute scale, whose changes soon fade.",
    ),
    Estimate.HAZARD_RATIO: (
        "Does the score go with reoffending?",
        "Hazard ratio for a point of score",
        "All use one rule, chosen without regard to fit. Each agency has its own covariates.",
    ),
    Estimate.BIC_BEHIND: (
        "Which rule fits best?",
        "BIC points behind, in the average agency",
        "Fit is not advice: scores that follow the offence flatter rules that lean on the latest.",
    ),
    Estimate.AUC: (
        "How well does the first level or score rank people?",
        "AUC",
        "0.5 is chance. An agency whose people are more alike has a lower AUC.",
    ),
    Estimate.EO: (
        "Do the published rates hold?",
        "Expected ÷ observed",
        "Files of rates are matched by name. Make sure that each agency's holds the same rates.",
    ),
    Estimate.SEM: (
        "How large is the error in a score?",
        "Standard error of measurement, in points",
        "Each agency gives the estimate that its own data support best.",
    ),
}
_METHODS = (
    "Each run's shared tables were pooled by random-effects meta-analysis in statsmodels, with the "
    "Paule–Mandel estimate of τ², on the log scale or, for the AUC, the logit. Intervals are 95%: "
    "the wider of Hartung–Knapp and the normal one. The range for a new agency is a 95% prediction "
    "interval, which is rough with fewer than ten agencies. I² is the share of the variation "
    "between agencies that is beyond chance. For true change, the coefficient of observed change "
    "and its calibration slope were pooled with the same weights, and their ratio has Fieller's "
    "limits. Each rule's BIC was averaged over agencies, with a t interval that is never "
    "narrower than chance allows."
)
_FEW_AGENCIES = 5
_FEW = "So few say little about how agencies differ, so the interval can be wider than one's own."
_LEFT_OUT = "Agencies with few reoffences are the likeliest to be left out, and they may differ."


def write_pool(pooling: Pooling, folder: str | Path) -> Document:
    check_free(folder := Path(folder).absolute())
    document = pooled_report(pooling)
    with staged(folder) as stage:
        (stage / "report.html").write_text(html.render(document), encoding="utf-8")
        write_word(document, stage / "report.docx")
        (stage / "tables").mkdir()
        for name, rows in pooling.tables.items():
            write_csv(rows, stage / f"tables/{name}.csv")
    return document


def pooled_report(pooling: Pooling) -> Document:
    found = Evidence(pooling.tables, pooling.agencies[0].study)
    answers, sections = {}, []
    for estimate, (question, _, _) in _ABOUT.items():
        if rows := found.rows("pooled", estimate=estimate):
            answers[question] = _answer(pooling, found, rows)
            sections.append(Section(estimate, question, present(_section(pooling, found, rows))))
    sections.append(Section("agencies", "The agencies", present(_agencies(pooling.agencies))))
    horizon = wording.span(found.study.analysis.horizon_days)
    return Document(
        f"{len(pooling.agencies)} agencies together",
        None,
        "The AUC and the published rates lead with the official level, where it could be pooled, "
        "and the other answers with the first scale in use. Each section has the rest. The AUC is "
        f"for reoffending within {horizon}.",
        answers,
        [f"On whether change matters: {_ABOUT[Estimate.REAL_CHANGE][2]}"],
        sections,
        [Section("methods", "Methods", [Text(_METHODS)])],
        pooling.warnings,
        "For sharing. It was made only from figures that each agency had already shared.",
    )


def _title(row: Row) -> str:
    subject = row.subject if row.estimate == Estimate.EO else None
    if row.estimate == Estimate.HAZARD_RATIO:
        subject = wording.RULE_WORDS[row.subject]
    outcome = row.outcome and f"outcome {row.outcome}"
    return ", ".join(filter(None, [f"Scale {row.scale}", outcome, subject]))


def _answer(pooling: Pooling, found: Evidence, rows: Sequence[Row]) -> Answer:
    if rows[0].estimate not in (Estimate.AUC, Estimate.EO):
        rows = [row for row in rows if row.scale == rows[0].scale]
    row = next((row for row in rows if row.has("value")), rows[0])
    detail = f"{_ABOUT[row.estimate][1]}: {interval(row, 'value')}."
    headline = _reading(pooling, row)
    if row.estimate == Estimate.BIC_BEHIND and row.has("value"):
        rules = [other for other in rows if _title(other) == _title(row)]
        row = next(other for other in rules if other.subject == other.against)
        rivals = [other.subject for other in rules if other is not row and other.side != Side.ABOVE]
        headline = wording.capitalised(wording.RULE_WORDS[row.subject]) + (
            " leads, but not clearly." if rivals else " fits best."
        )
        detail = f"It led in {row.led} of {row.agencies} agencies." + only_if(
            rivals, f" It is not clearly ahead of {wording.quoted(rivals, 'or')}."
        )
    sureness = joined(
        f"It rests on {row.agencies} of {len(pooling.agencies)} agencies.",
        only_if(row.has("new_low"), f"A new agency could expect {_for_new(row)}."),
        only_if(row.has("value") and row.agencies < _FEW_AGENCIES, _FEW),
        only_if(row.left_out, _LEFT_OUT),
    )
    detail = joined(f"{_title(row)}.", only_if(row.has("value"), detail), *_off_alone(found, rows))
    return Answer(headline, detail, sureness)


def _off_alone(found: Evidence, rows: Sequence[Row]) -> Iterator[str]:
    """Rates can be clearly off in every agency, and yet by amounts too unlike for a clear mean."""
    for row in (row for row in rows if row.estimate == Estimate.EO):
        each = [line for line in _lines(found, row) if line.pooled]
        ways = {"low": sum(own.high < 1 for own in each), "high": sum(own.low > 1 for own in each)}
        if off := " and ".join(f"too {way} in {n}" for way, n in ways.items() if n):
            yield f"{_title(row)}: clearly {off} of {len(each)}, taking each agency alone."


def _reading(pooling: Pooling, row: Row) -> str:
    if row.reason:
        return f"Not pooled: {row.reason}."
    if row.estimate in (Estimate.SEM, Estimate.AUC) and row.side in (None, Side.ABOVE):
        unit = " points" if row.estimate == Estimate.SEM else ", which is better than chance"
        return f"About {number(row.value)}{unit}."
    if row.side == Side.CANNOT_TELL:
        if row.estimate == Estimate.EO:
            return "Whether they are too high or too low on average cannot be told."
        return "Even together, these agencies cannot tell."
    if row.estimate == Estimate.EO:
        return f"On average they are too {'high' if row.side == Side.ABOVE else 'low'}."
    if row.estimate == Estimate.AUC:
        return "Worse than chance."
    scale = next(a.study.scales[row.scale] for a in pooling.agencies if row.scale in a.study.scales)
    what = "a change towards riskier scores" if row.estimate == Estimate.REAL_CHANGE else None
    expected = (row.side == Side.ABOVE) == scale.higher_is_riskier
    answer, way = ("Yes", "more") if expected else ("The wrong way round", "less")
    return f"{answer}: {what or 'a riskier score'} went with {way} reoffending."


def _for_new(row: Row) -> str:
    if not row.has("new_low"):
        return NONE
    digits = 2 if row.new_high - row.new_low >= 0.01 else 4
    return f"{number(row.new_low, digits)} to {number(row.new_high, digits)}"


def _section(pooling: Pooling, found: Evidence, rows: Sequence[Row]) -> Blocks:
    _, measure, caution = _ABOUT[rows[0].estimate]
    yield Text(caution)
    is_ranking = rows[0].estimate == Estimate.BIC_BEHIND
    if not is_ranking:
        columns = {
            "For": _title,
            "Agencies": lambda row: f"{row.agencies} of {len(pooling.agencies)}",
            "Pooled": lambda row: interval(row, "value"),
            "A new agency": _for_new,
            "I², %": lambda row: wording.per_100(row.i2),
            "τ": lambda row: number(row.tau, 3),
            "Answer": lambda row: _reading(pooling, row),
        }
        yield table(f"{measure}.", rows, columns)
    for title in dict.fromkeys(map(_title, rows)):
        own = [row for row in rows if _title(row) == title]
        each = [line for row in own for line in _lines(found, row)]
        if is_ranking:
            yield _ranking(title, own)
        elif own[0].has("value"):
            yield _forest(own[0], each)
        if notes := list(_notes(title, each)):
            yield Bullets(notes)


def _lines(found: Evidence, row: Row) -> list[Row]:
    return found.rows("pooled_agencies", **{key: getattr(row, key) for key in row.spec.keys})


def _notes(title: str, lines: Sequence[Row]) -> Iterator[str]:
    """Names each agency that was left out, or that has a note on its estimate."""
    said: dict[str, dict[str, list[str]]] = {}
    for line in (line for line in lines if line.note):
        note = f"{'pooled' if line.pooled else 'left out'} ({line.note})"
        said.setdefault(note, {}).setdefault(line.agency, []).append(line.subject)
    rules = len({line.subject for line in lines})
    for note, agencies in said.items():
        names = (
            name if len(own) == rules else f"{name} (for {wording.quoted(own)})"
            for name, own in agencies.items()
        )
        yield f"{title}, {note}: {'; '.join(names)}."


def _ranking(title: str, rows: Sequence[Row]) -> Table | None:
    return table(
        f"{title}: BIC points behind “{rows[0].against}” in the average agency.",
        sorted(rows, key=lambda row: row.value if row.has("value") else float("inf")),
        {
            "Rule": lambda row: f"{row.subject}: {wording.RULE_WORDS[row.subject]}",
            "Behind": lambda row: "0" if row.subject == row.against else interval(row, "value", 1),
            "Led in": lambda row: f"{row.led} of {row.agencies}",
        },
    )


def _forest(row: Row, lines: Sequence[Row]) -> Figure:
    shown = {line.agency: ends for line in lines if (ends := line.with_bounds("value"))}
    agencies = len(shown)
    shown["Together"] = (row.value, row.low, row.high)
    if row.has("new_low"):
        shown["A new agency"] = (row.value, row.new_low, row.new_high)
    measure, marked = _ABOUT[row.estimate][1], [at >= agencies for at in range(len(shown))]
    around = {Estimate.AUC: 0.5, Estimate.SEM: 0}.get(row.estimate, 1)
    chart = intervals([*shown], [*shown.values()], measure, around=around, clear=marked)
    alt = f"Forest plot. {measure}: {interval(row, 'value')} together."
    return Figure(chart, f"{_title(row)}: each agency, and all together, with 95% intervals.", alt)


def _agencies(agencies: Sequence[Agency]) -> Blocks:
    yield Text("Scales and outcomes are matched by name. One that a single run has is not pooled.")
    yield table(
        "What each run fitted.",
        agencies,
        {
            "Agency": lambda agency: agency.name,
            "Folder": lambda agency: agency.folder.resolve().name,
            "Scales": lambda agency: ", ".join(agency.study.scales),
            "Covariates": lambda agency: ", ".join(agency.study.analysis.covariates) or "none",
            "Lag, days": lambda agency: agency.study.analysis.lag_days,
        },
    )
    leads = [(a, min(a.study.dynamic_scales, key=a.retired)) for a in agencies]
    yield table(
        "How each defined its outcomes. Counts are as shared, for its first scale in use.",
        [(a, a.about(scale, outcome)) for a, scale in leads for outcome in a.study.modelled],
        {
            "Agency": lambda own: own[0].name,
            "Outcome": lambda own: own[1].outcome,
            "Event types": lambda own: ", ".join(own[1].study.outcomes[own[1].outcome]),
            "Competing": lambda own: ", ".join(own[1].study.analysis.competing) or "none",
            "Followed": lambda own: own[1].study.data.follow_up,
            "People": lambda own: wording.count(own[1].row("analysed"), "people"),
            "Events": lambda own: wording.count(own[1].row("analysed"), "events"),
        },
    )
