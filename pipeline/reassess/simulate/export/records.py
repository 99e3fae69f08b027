"""The files other than assessments, as a case-management system would hold them."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from reassess.arrays import Ints, expand, matches, run_ends
from reassess.simulate.export.lives import GROUPS, OFFICES, Lives
from reassess.simulate.export.offending import NOTHING, History
from reassess.simulate.export.officers import NAMES, Officers


def _table(lives: Lives, who: Ints, days: dict[str, Ints]) -> pd.DataFrame:
    """Ids and dates. A day after the extract date is not yet known, and is blank."""
    table = pd.DataFrame({"Client No": lives.ids[who]})
    for header, day in days.items():
        known = day <= lives.extract[who]
        table[header] = np.where(known, lives.dates(who, day * known), np.datetime64("NaT", "ns"))
    return table


def _ends(lives: Lives, who: Ints, end: Ints) -> Ints:
    return end if lives.world.open_ends else np.minimum(end, lives.extract[who])


def clients(lives: Lives) -> pd.DataFrame:
    days = {"Birth Date": lives.birth, "Death Date": lives.death}
    table = _table(lives, np.arange(len(lives.ids)), days)
    table["Gender"] = np.array(["Male", "Female"], dtype=object)[lives.woman.astype(int)]
    table["Ethnicity"] = np.array(GROUPS, dtype=object)[lives.group]
    return table


def orders(lives: Lives, history: History, officers: Officers, rng: Generator) -> pd.DataFrame:
    who, start, end = history.orders[["who", "start", "end"]].to_numpy().T
    doubled = np.flatnonzero(rng.random(len(who)) < lives.world.concurrent_share)
    inner_start = rng.integers(start[doubled], end[doubled] + 1)
    inner_end = np.minimum(inner_start + rng.integers(90, 730, len(doubled)), end[doubled])
    who, start, end = np.r_[who, who[doubled]], np.r_[start, inner_start], np.r_[end, inner_end]
    begun = np.flatnonzero(start <= lives.extract[who])
    begun = begun[np.lexsort((start[begun], who[begun]))]
    who, start, end = _split_at_handovers(who[begun], start[begun], end[begun], officers)
    table = _table(lives, who, {"Start Date": start, "End Date": _ends(lives, who, end)})
    table["Officer"] = NAMES[officers.on(who, start)]
    table["Office"] = np.array(OFFICES, dtype=object)[lives.office[who]]
    return table


def _split_at_handovers(
    who: Ints, start: Ints, end: Ints, officers: Officers
) -> tuple[Ints, Ints, Ints]:
    order, handover = matches(who, officers.who)
    day = officers.day[handover]
    inside = (start[order] < day) & (day <= end[order])
    order, opens = np.r_[np.arange(len(who)), order[inside]], np.r_[start, day[inside]]
    by_order = np.lexsort((opens, order))
    order, opens = order[by_order], opens[by_order]
    return who[order], opens, np.where(run_ends(order), end[order], np.roll(opens, -1) - 1)


def offences(lives: Lives, history: History, rng: Generator) -> pd.DataFrame:
    """Every true offence: its person, day and kind, and how it reaches the records."""
    world, states = lives.world, history.states
    states = states[(states["event"] != NOTHING) & (states["event"] < len(world.rates))]
    who, day, count = states["who"], states["day"], len(states)
    lag = rng.gamma(2, world.charge_lag_days / 2, count)
    on_remand = np.minimum(states["admission"] + np.ceil(lag / 10), states["release"] - 1)
    charged = np.where(states["admission"] >= day, on_remand, day + lag.round()).astype(int)
    entered = charged + rng.exponential(world.recording_delay_days, count).round().astype(int)
    return pd.DataFrame(
        {
            "who": who,
            "day": day,
            "kind": states["event"],
            "charged": charged,
            "entered": entered,
            "dated": rng.random(count) >= world.blank_offence_share,
            "exported": entered <= lives.extract[who],
        }
    )


def charges(lives: Lives, offences: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """Every charge is for a real offence, whatever its disposition."""
    world, known = lives.world, offences[offences["exported"]]
    rows = known.iloc[expand(1 + rng.poisson(world.extra_charges, len(known)))[0]]
    who, day, kind, charged, entered = (
        rows[["who", "day", "kind", "charged", "entered"]].to_numpy().T
    )
    days = {"Offence Date": day, "Charge Date": charged}
    table = _table(lives, who, days | ({"Entered On": entered} if world.recorded_column else {}))
    table["Offence Date"] = table["Offence Date"].where(rows["dated"].to_numpy())
    section = 100 * (kind + 1) + rng.integers(1, 7, len(who))
    table["Offence Code"] = np.strings.add("C", section.astype(str)).astype(object)
    table["Offence Category"] = np.array(list(world.rates), dtype=object)[kind]
    decided = charged + rng.integers(30, 360, len(who)) <= lives.extract[who]
    verdict = rng.choice(["Convicted", "Withdrawn", "Acquitted"], len(who), p=[0.72, 0.22, 0.06])
    table["Disposition"] = np.where(decided, verdict, "Pending").astype(object)
    return table


def violations(lives: Lives, history: History) -> pd.DataFrame:
    states = history.states[history.states["event"] == len(lives.world.rates)]
    return _table(lives, states["who"], {"Violation Date": states["day"]})


def custody(lives: Lives, history: History) -> pd.DataFrame:
    states = history.states
    admitted = (states["event"] != NOTHING) & (states["admission"] >= states["day"])
    states = states[admitted & (states["admission"] <= lives.last_day[states["who"]])]
    who = states["who"]
    release = np.minimum(states["release"], lives.death[who])
    table = _table(lives, who, {"Admitted": states["admission"], "Released": release})
    table["Reason"] = np.where(states["event"] < len(lives.world.rates), "Remand", "Breach")
    return table


def programmes(lives: Lives) -> pd.DataFrame:
    who = np.flatnonzero(lives.programme_start <= lives.last_day)
    start = lives.programme_start[who]
    end = _ends(lives, who, np.minimum(start + lives.world.programme_days, lives.death[who]))
    return _table(lives, who, {"Programme Start": start, "Programme End": end})
