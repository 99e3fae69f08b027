"""The comparisons. Each stops if the answers disagree."""

import csv
import json
import sys

from benchmarks.bench import REASSESS

EIGHT = (
    "--only",
    "models",
    "--no-prefect",
    "--rules",
    "first,latest,mean2,mean3,cumulative,weighted,highest,lowest",
)


def show(what, seconds, gigabytes, remark=""):
    memory = "" if gigabytes is None else f"{gigabytes:.2f} GB"
    print(f"  {what:<46}{seconds:9.2f} s{memory:>10}  {remark}", flush=True)


def check_agreement(who, theirs, ours):
    for name in {"coef", "loglik", "robust_se", "concordance"} & {*theirs}:
        allowed = 1e-4 if name == "concordance" else 1e-6 * abs(float(ours[name]))
        if not abs(float(theirs[name]) - float(ours[name])) <= allowed:
            sys.exit(f"{who} disagrees on {name}: {theirs[name]} against our {ours[name]}")


def check_table(script, folder, name):
    with (folder / f"restricted/tables/{name}.csv").open() as table:
        rows = zip(csv.DictReader(script.output.splitlines()), csv.DictReader(table), strict=True)
        for number, (theirs, ours) in enumerate(rows, 1):
            check_agreement(f"R on row {number} of {name}", theirs, ours)


def beside(what, done, other, name):
    show(what, done.seconds, done.gigabytes, f"{done.seconds / other.seconds:.2f} × {name}")


def one_fit(bench):
    """One fit. lifelines and PHReg give no robust errors or concordance; the others do."""
    rows = bench.cohort(bench.people) / "rows.csv"
    if not rows.exists():
        bench.measure(sys.executable, "-m", "benchmarks.rows", rows.with_name("study.toml"), rows)
    fit = [sys.executable, "-m", "benchmarks.one_fit"]
    peers = {
        "reassess": lambda: bench.measure(*fit, "ours", rows),
        "R coxph": lambda: bench.r("one_fit.R", rows),
        "survival (Rust)": lambda: bench.measure(
            *fit, "rust", rows, PYTHONPATH=str(bench.rust_peer())
        ),
        "stock lifelines": lambda: bench.measure(*fit, "lifelines", rows),
        "statsmodels PHReg": lambda: bench.measure(*fit, "phreg", rows),
    }
    ours = None
    for name, run in peers.items():
        done = run()
        figures = json.loads(done.output)
        ours = ours or figures
        check_agreement(name, figures, ours)
        show(
            name,
            figures["seconds"],
            done.gigabytes,
            f"{figures['seconds'] / ours['seconds']:.1f} × ours",
        )


def whole_runs(bench):
    """Whole processes, from the CSV files."""
    bench.warm_up()
    cohort = bench.cohort(bench.people)
    script = bench.r("eight_rules.R", cohort)
    show("R script, eight rules", script.seconds, script.gigabytes)
    done, folder = bench.reassess(cohort, *EIGHT)
    check_table(script, folder, "models")
    show(
        "reassess, eight rules",
        done.seconds,
        done.gigabytes,
        f"{script.seconds / done.seconds:.1f} × faster",
    )
    analyse = "import reassess, sys; reassess.analyse(sys.argv[1])"
    runs = {
        "the Python API, which writes nothing": lambda: bench.measure(
            sys.executable, "-c", analyse, cohort / "study.toml"
        ),
        "the full run, with --no-prefect": lambda: bench.reassess(cohort, "--no-prefect")[0],
        "the full flow": lambda: bench.reassess(cohort)[0],
        "reassess demo": lambda: bench.measure(*REASSESS, "demo", "--out", bench.scratch / "demo"),
    }
    for what, run in runs.items():
        beside(what, run(), script, "R's time")
    seconds = bench.served(cohort)
    what = "the full flow, from the front page's queue"
    show(what, seconds, None, f"{seconds / script.seconds:.2f} × R's time")


def large(bench):
    """Ten times the people."""
    bench.warm_up()
    for what, options in (("eight rules", EIGHT), ("full run with Prefect", ())):
        small, big = (
            bench.reassess(bench.cohort(n), *options)[0] for n in (bench.people, 10 * bench.people)
        )
        show(
            what,
            big.seconds,
            big.gigabytes,
            f"{big.seconds / small.seconds:.1f} × our time for a tenth",
        )


def shapes(bench):
    """Eight rules on weekly assessments, with 1 covariate and with 20."""
    for shape in ("weekly", "weekly-covariates"):
        for people in (bench.people // 10, bench.people // 5, bench.people // 5 * 2):
            cohort = bench.cohort(people, shape)
            with (cohort / "assessments.csv").open() as lines:
                rows = sum(1 for _ in lines) - 1
            done, _ = bench.reassess(cohort, *EIGHT)
            show(
                f"{shape}, {rows:,} assessments",
                done.seconds,
                done.gigabytes,
                f"{done.seconds / rows * 1e6:.1f} s a million",
            )


def steps(bench):
    """A six-term model, step by step, on monthly scores. Whole processes."""
    cohort = bench.cohort(bench.people, "monthly-steps")
    script = bench.r("six_steps.R", cohort)
    show("R script", script.seconds, script.gigabytes)
    done, folder = bench.reassess(cohort, "--only", "combined", "--no-prefect")
    check_table(script, folder, "model_steps")
    show("reassess", done.seconds, done.gigabytes, f"{script.seconds / done.seconds:.1f} × faster")
    cohort = bench.cohort(bench.people, "monthly-steps-thirty")
    done, _ = bench.reassess(cohort, "--only", "combined", "--no-prefect")
    show("reassess, thirty terms", done.seconds, done.gigabytes)


def scoring(bench):
    """Scoring with a saved model, beside checking the same records."""
    cohort = bench.cohort(bench.people)
    bench.warm_up()
    model = bench.reassess(cohort, "--no-prefect")[1] / "restricted/model.json"
    checked = bench.measure(*REASSESS, "check", cohort / "study.toml")
    show("check", checked.seconds, checked.gigabytes)
    for what, options in (("score, without Prefect", ["--no-prefect"]), ("score", [])):
        beside(
            what,
            bench.reassess(cohort, "--model", model, *options, verb="score")[0],
            checked,
            "check",
        )


def awkward(bench):
    """Shapes that must not blow up. Full runs without Prefect."""
    for what, people, plain, shape in (
        ("one person with 5,000 assessments", 500, "usual", "long"),
        ("100 categories against 10", 10_000, "categories-10", "categories-100"),
    ):
        without, done = (
            bench.reassess(bench.cohort(people, own), "--no-prefect")[0] for own in (plain, shape)
        )
        beside(f"{what}, among {people:,}", done, without, f"{without.seconds:.1f} s")


def answers(bench):
    """Checking a long table of answers in words, in random order. Whole processes."""
    for share in (0.068, 0.136, 0.68):
        cohort = bench.cohort(round(bench.people * share), "answers")
        with (cohort / "answers.csv").open() as lines:
            rows = sum(1 for _ in lines) - 1
        done = bench.measure(*REASSESS, "check", cohort / "study.toml")
        show(
            f"{rows:,} answers",
            done.seconds,
            done.gigabytes,
            f"{done.seconds / rows * 1e6:.1f} s a million",
        )


SUITES = {
    "fit": one_fit,
    "run": whole_runs,
    "steps": steps,
    "score": scoring,
    "awkward": awkward,
    "large": large,
    "shapes": shapes,
    "answers": answers,
}
DEFAULT = ("run", "score", "large")
