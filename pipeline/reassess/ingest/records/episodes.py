"""Episodes: a person's orders that overlap or follow on from each other, joined into one."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Ints, Mask, day_key, matches, run_ends, run_starts
from reassess.ingest.records.ledger import PERSON_LEFT_OUT, REPEAT, Account
from reassess.ingest.records.orders import Orders


@dataclass(frozen=True)
class Episodes:
    """In order of person and start. Days are calendar days."""

    person: Ints
    start: Ints
    supervised_until: Ints
    end: Ints
    """The last day of follow-up."""
    earliest_row: Ints
    """The order that the episode's covariates come from."""
    latest_row: Ints
    """The order that its officer and office come from."""

    def __len__(self) -> int:
        return len(self.person)

    def where(self, keep: Mask) -> "Episodes":
        return Episodes(**{name: values[keep] for name, values in vars(self).items()})

    def followed_to(self, last_day: int) -> "Episodes":
        """With follow-up running on to that day, or to the day before the next episode."""
        next_start = np.where(run_ends(self.person), NEVER, np.roll(self.start, -1))
        return replace(self, end=np.minimum(next_start - 1, last_day))

    def pair(self, account: Account) -> tuple[Ints, Ints]:
        """Each row in use with each episode of its person. Rows with none are marked."""
        rows = np.flatnonzero(account.open)
        left, episode = matches(account.person[rows], self.person)
        account.mark_all_but(rows[left], PERSON_LEFT_OUT)
        return rows[left], episode

    def first_of(self, person: Ints) -> Ints:
        """For people who have an episode."""
        return np.searchsorted(self.person, person)

    def holding(self, person: Ints, day: Ints) -> Ints:
        """The episode in whose follow-up each day falls, or -1."""
        at = np.searchsorted(day_key(self.person, self.start), day_key(person, day), "right") - 1
        inside = (np.append(self.person, [-2])[at] == person) & (
            day <= np.append(self.end, [0])[at]
        )
        return np.where(inside, at, -1)


def join_orders(orders: Orders, details: pd.DataFrame, gap_days: int) -> Episodes:
    """`details` holds the columns in use. They settle ties, so that row order never matters."""
    rows = _distinct_in_order(orders, details)
    person, start, end = orders.person[rows], orders.start[rows], orders.end[rows]
    covered = np.maximum.accumulate(day_key(person, end))
    begins = run_starts(person) | (day_key(person, start) > np.roll(covered, 1) + gap_days)
    heads, episode = np.flatnonzero(begins), np.cumsum(begins) - 1
    until = np.maximum.reduceat(end, heads) if len(rows) else end
    # An order that has run out says nothing of who supervises the person now.
    in_force = np.flatnonzero(end == until[episode])
    latest = in_force[run_ends(episode[in_force])]
    return Episodes(person[heads], start[heads], until, until, rows[heads], rows[latest])


def _distinct_in_order(orders: Orders, details: pd.DataFrame) -> Ints:
    rows = np.flatnonzero(orders.open)
    key = day_key(orders.person[rows], orders.start[rows])
    order = np.argsort(key, kind="stable")
    rows, key = rows[order], key[order]
    tied = ~(run_starts(key) & run_ends(key))
    table = details.iloc[rows[tied]].set_axis(range(1, details.shape[1] + 1), axis=1)
    table.insert(0, 0, key[tied])
    table[table.shape[1]] = orders.end[rows[tied]]
    table = table.sort_values(list(table), kind="stable")
    rows[tied] = table.index
    orders.mark(table.index[table.duplicated()].to_numpy(), REPEAT)
    return rows[orders.open[rows]]
