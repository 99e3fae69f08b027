"""The demo: its report's length, and every page against a plain reading of its CSV files."""

import csv
import re
from collections import defaultdict
from datetime import date, timedelta
from unittest.mock import patch

import pytest

from case_files import words
from reassess_reports.pages import Group, Pages
from reassess_reports.pages.records import CaseFile, Records
from reporting import visible_text
from support import command

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("rows")]
TODAY = date(2024, 12, 31)
DAY = r"\d+ \w{3} \d{4}"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with patch.dict("os.environ", REASSESS_HOME=str(tmp_path_factory.mktemp("home"))):
        done = command("demo", "--out", folder, "--no-prefect")
    assert done.code == 0, done.err
    return next(folder.glob("runs/2*"))


def test_the_exact_report_is_short_and_its_links_lead_to_files(run):
    page = (run / "restricted/report.html").read_text()
    assert 5_000 < len(visible_text(page).split()) <= 10_000 and page.count("<table") <= 60
    links = re.findall(r'href="(?!#|data:)(.*?)"', page)
    assert {"caseload.csv", "overdue.csv", "step_down_list.csv", "report.xlsx"} <= {*links}
    assert all((run / "restricted" / name).is_file() for name in links)


@pytest.fixture(scope="module")
def demo(run):
    """The pages, and each file's rows by person."""
    pages, folder = Pages.open(run), run.parents[1]
    files = defaultdict(lambda: defaultdict(list))
    for name in ("orders", "charges", "violations", "custody", "stable", "acute"):
        with (folder / f"{name}.csv").open(encoding="utf-8-sig") as stream:
            for row in csv.DictReader(stream):
                files[row["Client No"]][name].append(row)
    return pages, {who: own for who, own in files.items() if own["orders"]}


def on(text):
    return date.fromisoformat(text) if text else None


def said(day):
    return f"{day.day} {day:%b %Y}"


def charged(row):
    return on(row["Offence Date"] or row["Charge Date"])


def latest_episode(own):
    """Orders that overlap, or follow on the next day, are one episode."""
    start = end = date.min
    for first, last in sorted(
        (on(o["Start Date"]), on(o["End Date"]) or TODAY) for o in own["orders"]
    ):
        start = first if (first - end).days > 1 else start
        end = max(end, last)
    return start, min(end, TODAY)


def spells(own):
    """Someone who is admitted on the day of their release has not left."""
    joined = []
    for row in sorted(own["custody"], key=lambda row: row["Admitted"]):
        admitted = on(row["Admitted"])
        if joined and joined[-1][1] == admitted:
            admitted = joined.pop()[0]
        joined.append((admitted, on(row["Released"])))
    return joined


def counted_on(own, day):
    """A charge in the first 30 days of custody belongs to the day of admission."""
    held = (a for a, b in spells(own) if a < day < (b or date.max) and (day - a).days <= 30)
    return next(held, day)


def test_every_persons_page_is_true_to_their_rows(demo):
    pages, people = demo
    records, seen = Records(pages.run, [*people]), defaultdict(int)
    for who, own in people.items():
        html = pages._person(CaseFile.of(records, who), None)
        card = html.partition('id="status"')[2].partition("</section>")[0]
        inside, _, outside = words(card).partition("The local risk does not count these.")
        start, end = latest_episode(own)
        events = [
            (charged(r), f"{r['Offence Category']} ({r['Disposition']})") for r in own["charges"]
        ]
        events += [(on(row["Violation Date"]), "violation") for row in own["violations"]]
        for part, counts in ((inside, True), (outside, False)):
            wanted = {
                (said(d), what)
                for d, what in events
                if (start <= counted_on(own, d) <= end) == counts
            }
            assert {*re.findall(rf"({DAY}), (\w+ \(\w+\)|violation)", part)} == wanted, who
            seen[counts] += bool(wanted)
        assert "eoffended" not in html, who
        levels = [
            (on(row["Assessed On"]), level)
            for row in own["stable"]
            if (level := row["Final Level"] or row["Calculated Level"])
            and start <= on(row["Assessed On"]) <= end
        ]
        if levels:
            level, day = re.search(rf"fficial level (\w+)\. Set on ({DAY})", inside).groups()
            assert (day, level) in {(said(d), own) for d, own in levels if d == max(levels)[0]}, who
        for admitted, released in spells(own):
            assert said(admitted) in inside + outside, who
            assert not released or f"to {said(released)}" in inside + outside, who
        for scale in ("stable", "acute"):
            text, days = (
                words(html.partition(f"<h2>{scale} ")[2].partition("</section>")[0]),
                defaultdict(dict),
            )
            for row in own[scale]:
                if (total := row[f"{scale.title()} Total"]) and start <= on(
                    row["Assessed On"]
                ) <= end:
                    days[on(row["Assessed On"])][row["Assessed By"], total] = float(total)
            for day, scores in days.items():
                low, *more = sorted(scores.values())
                mean = f"{(low + sum(more)) / len(scores):g}"
                both = (
                    f" (the mean of that day's scores of {low:g} and {more[0]:g})" if more else ""
                )
                assert re.search(rf" {said(day)}: {re.escape(mean + both)}[;.]", text), who
                seen["two raters"] += bool(more)
    assert min(seen[True], seen[False], seen["two raters"]) > 100


def test_every_caseload_lists_whom_the_rows_call_for(demo):
    pages, people = demo
    listed = 0
    for caseload in (each for each in pages.caseloads() if each.group is Group.OFFICER):
        first = (
            pages.caseload_html(caseload, str).partition('id="first"')[2].partition("</section>")[0]
        )
        rows = {re.search(r"S\d{7}", row)[0]: words(row) for row in first.split("<tr>")[2:]}
        for who in caseload.people:
            own, row, (start, _) = people[who], rows.get(who, ""), latest_episode(people[who])
            if any(a <= TODAY < (b or date.max) for a, b in spells(own)):
                assert not row, who
                continue
            recent, month = (TODAY - timedelta(days) for days in (90, 30))
            news = {
                "Charge": [
                    charged(r)
                    for r in own["charges"]
                    if charged(r) >= recent or on(r["Entered On"]) >= month
                ],
                "Violation": [
                    d for r in own["violations"] if (d := on(r["Violation Date"])) >= recent
                ],
                "Released": [b for _, b in spells(own) if b and b >= month],
            }
            wanted = {
                (said(d), what) for what in news for d in news[what] if counted_on(own, d) >= start
            }
            assert {*re.findall(rf"({DAY})\. (Charge|Violation|Released)", row)} == wanted, who
            listed += bool(wanted)
        tiers = ["Charge", "Released", "Violation", "", "Last"]
        leads = [
            re.search(rf"{DAY}\. (\w+)", row)[1].replace("Not", "Last") for row in rows.values()
        ]
        order = [tiers.index(lead if lead in tiers else "") for lead in leads]
        assert order == sorted(order)
    assert listed > 50
