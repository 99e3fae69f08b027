"""Assumptions, and a methods section for a paper. A sentence appears only if its analysis ran."""

from collections.abc import Iterator
from importlib.metadata import version

from reassess.cox.guard_lag import SHORTEST
from reassess.cox.rules.ranking import POSITIVE
from reassess.ingest.records.event_timing import REMAND_DAYS
from reassess_reports import wording
from reassess_reports.document import Blocks, Bullets, Text
from reassess_reports.view import View
from reassess_reports.wording import only_if
from reassess_schema.model_file import DelaySource
from reassess_schema.outputs.change.categories import ChangeCategory, ErrorSource
from reassess_schema.outputs.change.effects import Effect
from reassess_schema.outputs.cox.combined import DEFAULT_MODEL
from reassess_schema.outputs.cox.items import FALSE_DISCOVERY_RATE
from reassess_schema.outputs.cox.questions import Basis
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study.sources import PeriodKind

_ABOUT_EVENTS = (
    "Reoffending means recorded events. Offences that nobody detected, and differences in who is "
    "policed, cannot be seen here.",
    "Officers act on scores. If high scorers were supervised more closely, that shapes these "
    "results.",
    "People whose follow-up ended early are taken to be like those who stayed.",
    "Every link here is an association, which cannot show that lowering a score lowers risk.",
)
_SOURCES: dict[str, str] = {
    ErrorSource.STUDY: "given beforehand",
    ErrorSource.DATA: "estimated by maximum likelihood from a model of a drifting true score plus "
    "rater noise",
    ErrorSource.ITEMS: "estimated from repeated scores, allowing for items carried over",
    ErrorSource.ICC: "estimated from same-day double scoring",
    ErrorSource.ALPHA: "estimated from Cronbach's alpha",
}
_PERIODS = {
    PeriodKind.ABSCONDED: "Days in “{}” were at risk, but did not count as time offence-free.",
    PeriodKind.UNOBSERVED: "Days in “{}” were not at risk, an event in them ended follow-up "
    "without counting, and rates at a fixed horizon were censored where they began.",
}
_ABOUT_NOISE = "An error that lasts from one form to the next can pass for a true score."


def assumptions(shared: View) -> Blocks:
    yield Bullets([*(_ABOUT_EVENTS if shared.study.outcomes else ()), _ABOUT_NOISE])


def methods(shared: View) -> Blocks:
    for write in (_data, _description, _models, _combined, _instrument, _change, _risk):
        if said := " ".join(write(shared)):
            yield Text(said)
    yield Text(" ".join(_software(shared)))


def _software(shared: View) -> Iterator[str]:
    analysis = shared.study.analysis
    yield f"The analysis used reassess {version('reassess')} (seed {analysis.seed})."
    if not any(row.has("hr") for row in shared.rows("models")):
        return
    if analysis.solver == "lifelines":
        yield (
            f"The rules' Cox models were fitted by lifelines {version('lifelines')}. Their robust "
            "errors, and all other Cox models, came from reassess's own solver."
        )
    else:
        yield "Cox models were fitted by reassess's own solver."
    if checks := shared.rows("cross_check"):
        libraries = wording.listed(f"{row['library']} {version(row['library'])}" for row in checks)
        lead = checks[0]
        yield (
            f"The model of {lead['scale']} ({lead['rule']}) for “{lead['outcome']}” was refitted"
            f"{only_if(lead['sampled'], ' on a sample of people')} with {libraries}, which gave "
            "the same coefficients, model-based errors and log-likelihood."
        )


def _data(shared: View) -> Iterator[str]:
    study, analysis = shared.study, shared.study.analysis
    scales = wording.listed(
        f"{name} (range {wording.score(s.min)} to {wording.score(s.max)})"
        for name, s in study.scales.items()
        if not s.static
    )
    yield (
        f"We analysed assessments of {scales}, including any from the {analysis.lookback_days} "
        "days before follow-up began; different scores on one day were averaged."
    )
    for name, scale in study.scales.items():
        if scale.static:
            yield f"A score on {name} was used however old it was."
        if scale.expires_days:
            yield (
                f"A score on {name} was used for {scale.expires_days} days, and that scale's own "
                "models left out the days without one."
            )
    if shared.rows("ledger", code=LedgerCode.JOINED_ORDER):
        yield (
            "Orders that overlapped, or where one began at most "
            f"{study.data.gap_days} day{only_if(study.data.gap_days != 1, 's')} after another "
            "ended, were one episode."
        )
    if study.data.follow_up == "records":
        yield "Follow-up ran past supervision, to the next episode or the end of the records."
    if shared.row("scores")["several_episodes"]:
        yield (
            "A person could have several episodes of supervision, each with its own clock and "
            "first event."
        )
    if analysis.as_of is not None:
        yield f"Only records dated by {analysis.as_of} were used."
    if analysis.subset:
        yield f"The cohort was limited to people with {subset_words(shared)}."
    if study.outcomes:
        yield (
            "Outcomes were "
            + wording.listed(
                f"{name} ({', '.join(study.outcomes[name])})" for name in study.modelled
            )
            + "."
        )


def subset_words(shared: View) -> str:
    return wording.listed(
        f"{column} {' or '.join(v if isinstance(v, str) else wording.score(v) for v in values)}"
        for column, values in shared.study.analysis.subset.items()
    )


def _models(shared: View) -> Iterator[str]:
    analysis = shared.study.analysis
    rules = dict.fromkeys(row["rule"] for row in shared.rows("models") if not row["reason"])
    if not rules:
        return
    lag = only_if(analysis.lag_days, f", plus a lag of {analysis.lag_days} days")
    spells = shared.rows("ledger", table="custody")
    custody = only_if(spells, ", and days in custody were not at risk")
    yield (
        f"Each assessment was used from the day after its date{lag}. People were at risk from "
        "their start or first assessment until their first event or the end of "
        f"follow-up{custody}."
    )
    if spells:
        yield _events_in_custody(shared.study.data.remand_days)
    for name, period in shared.study.data.periods.items():
        if period.kind in _PERIODS:
            yield _PERIODS[period.kind].format(name)
    if wording.covariates(shared):
        yield "Nobody was left out for a missing covariate: we used the missing-indicator method."
    adjusted = _adjusted_for(shared)
    strata = only_if(analysis.strata, f", stratified by {wording.listed(analysis.strata)}")
    yield (
        f"For each way of imputing the current score ({wording.listed(rules)}) we fitted a Cox "
        f"model with a time-varying score{adjusted}{strata}, with Efron's method for ties and "
        f"errors clustered by {analysis.cluster or 'person'}."
    )
    yield from _comparison(shared)


def _description(shared: View) -> Iterator[str]:
    if shared.rows("cumulative_reoffending"):
        yield "Rates of reoffending at fixed horizons are Aalen–Johansen estimates."
    if types := wording.listed(shared.study.analysis.competing):
        yield f"Events of type {types} were competing risks for outcomes without them."
    if any(row.has("shrunken") for row in shared.rows("offices")):
        yield (
            "Offices were compared with the agency's average, given their caseloads, with "
            "empirical Bayes shrinkage and Bonferroni's correction."
        )
    if any(row.has("hr") for row in shared.rows("programme_reoffending")):
        yield (
            "Everyone who started a programme was compared with those who had not yet started, in "
            "a sequence of emulated trials: one Cox model, stratified by time since the start of "
            "supervision, adjusted for caseload and scores and clustered by person."
        )
    if any(row.has("difference") for row in shared.rows("programme_change")):
        yield "Starters' change in score was compared both given earlier scores and not."


def _combined(shared: View) -> Iterator[str]:
    models: dict[str, dict[str, None]] = {}
    for step in shared.rows("model_steps"):
        if step.has("lr_p"):
            models.setdefault(step["model"], {})[step["term"]] = None
    for name, terms in models.items():
        which = "A combined Cox model" if name == DEFAULT_MODEL else f"The Cox model “{name}”"
        yield f"{which} added, in turn, {wording.listed(terms)}."
    if models:
        yield (
            "Each step was judged by a likelihood-ratio test, given an indicator of who had no "
            "value, and by its gain in Harrell's C."
        )
    if any(row.has("q") for row in shared.rows("item_models")):
        yield (
            "Each item was tested given the rest of its scale, at a false discovery rate of "
            f"{FALSE_DISCOVERY_RATE:.0%}."
        )


def _instrument(shared: View) -> Iterator[str]:
    if any(row.has("auc") for row in shared.rows("first_score_auc")):
        yield (
            f"Each scale{only_if(shared.rows('official_levels'), ' and official level')} was "
            "evaluated as it stood at each person's start, or else when first assessed, by the AUC "
            "with inverse probability of censoring weights, Harrell's C and Cohen's d."
        )
    if any(row.has("eo") for row in shared.rows("published_norms")):
        yield "Published rates were checked by the E/O index, with a Poisson interval."
    if any(row.has("rate_ratio") for row in shared.rows("instrument_groups")):
        yield (
            "Groups were compared by Mantel–Haenszel rate ratios within level or score, with "
            "Bonferroni's correction."
        )
    if any(row.has("hr") for row in shared.rows("override_effect")):
        yield "Overrides were tested in a Cox model of the final level, given the calculated one."


def _comparison(shared: View) -> Iterator[str]:
    analysis = shared.study.analysis
    if (verdicts := shared.rows("verdicts")) and all(row["all_tied"] for row in verdicts):
        yield "Every rule gave the same model, so there was nothing to compare."
        return
    yield (
        "Models were compared by AIC and by BIC, with the number of events as the sample size; a "
        f"difference under {POSITIVE} was taken as no clear winner."
    )
    for view in shared.by_scale():
        advice = view.row("advice")
        if advice["basis"] == Basis.NAMED:
            yield f"The rule for {view.scale} ({advice['rule']}) was chosen beforehand."
        elif advice["decided_on"]:
            on = f"the outcome “{advice['decided_on']}”"
            yield f"The rule for {view.scale} ({advice['rule']}) was chosen on {on}."
    if defaults := {row.default: 0 for row in shared.rows("advice") if row.has("lead_needed")}:
        yield (
            f"The default rule ({wording.listed(defaults, 'or')}) stood unless another beat it by "
            "more than luck allows among this many rules, and still led with scores lagged by "
            f"{SHORTEST} days or more."
        )
    if shared.rows("bootstrap"):
        yield f"The ranking was checked in {analysis.bootstrap} person-level bootstrap samples."


def _adjusted_for(shared: View) -> str:
    """A covariate that no model could use is not named."""
    used = wording.covariates_used(shared)
    if not shared.exact and len(used) < len(shared.study.analysis.covariates):
        used.append(f"any {only_if(used, 'other ')}covariates that could be estimated")
    return only_if(used, f", adjusted for {wording.listed(used)}")


def _events_in_custody(remand_days: int | None) -> str:
    if remand_days == 0:
        return "An event dated inside custody ended follow-up without counting."
    return (
        f"An event dated up to {remand_days or REMAND_DAYS} days into custody was dated to the "
        "admission, and a later one ended follow-up without counting."
    )


def _change(shared: View) -> Iterator[str]:
    for view in shared.by_scale():
        labelled = view.row("change_summary", category=ChangeCategory.UNCHANGED)
        if labelled and (error := view.row("measurement", used=True)).has("sem"):
            source = _SOURCES[error["source"]]
            yield (
                f"Reliable change in {view.scale} was judged between the first and last "
                f"assessment{only_if(shared.study.outcomes, ' before any event')} with the "
                f"{wording.METHOD_NAMES[view.definition.change_method]} index and a standard error "
                f"of measurement of {wording.unpadded(wording.number(error['sem']))}, {source}."
            )
    if any(row.has("real_points") for row in shared.rows("change_summary")):
        yield (
            "Verdicts of clear and possible change came instead from each person's whole history, "
            "as the probability of a real move under a model of true scores plus rater noise."
        )
    if any(row.has("change_a_year") for row in shared.rows("growth")):
        yield "Growth was described by linear mixed models with random intercepts and slopes."
    if any(row["hr"] for row in shared.rows("change_effects", term=Effect.REAL_CHANGE)):
        yield (
            "Change was related to reoffending in a Cox model of the mean score so far and a "
            "contrast of late against early scores, both lagged. Each was corrected for "
            "measurement error by regression calibration on later scores, with Fieller's interval."
        )


def _risk(shared: View) -> Iterator[str]:
    analysis = shared.study.analysis
    if not (models := shared.rows("risk_summary")):
        return
    which = "Each outcome" + only_if(
        len(models) < len(shared.study.modelled), " with enough events"
    )
    yield (
        f"{which} had one risk model: a landmark model with a piecewise-constant hazard over "
        "time offence-free, fitted to people at risk in the community on entry and every "
        f"{analysis.landmark_days} days after. Custody after a landmark did not stop the clock."
    )
    if any(row["source"] != DelaySource.NONE for row in shared.rows("recording_delay")):
        yield "The model allowed for the delay with which events reach the records."
    if shared.rows("risk_accuracy"):
        yield (
            f"Its accuracy was estimated by {analysis.folds}-fold cross-validation by person, "
            "weighted by the inverse probability of censoring, with intervals clustered by person."
        )
