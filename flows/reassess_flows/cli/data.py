"""Commands that look at data without making a run."""

from pathlib import Path

from reassess_schema.errors import InputError


def init(files: list[Path], /, *, out: Path = Path("study.toml")) -> None:
    """Look at data files and write a commented study file for them.

    Args:
        files: The exports: CSV, Excel, SPSS, Stata, SAS or Parquet.
        out: Where to write the study file.
    """
    from reassess.ingest.drafting.draft import draft_study
    from reassess.ingest.drafting.tables import CHECK

    if out.exists():
        raise InputError(f"{out} already exists. Choose another name with --out.")
    text = draft_study(files, out.absolute().parent)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(text, encoding="utf-8")
    print(
        f"Wrote {out}. Settle its {text.count(CHECK)} lines marked CHECK, then run: reassess "
        f"check {out}"
    )


def intervals(
    study: Path,
    /,
    *,
    out: Path | None = None,
    replication: Path | None = None,
    scale: str | None = None,
    outcome: str | None = None,
    model: str | None = None,
) -> None:
    """Export the start/stop rows behind the models, for R or Stata. They are about people.

    Args:
        study: The study file.
        out: A new CSV file, which only its owner can read.
        replication: A new folder, for every model's rows and an R script that checks our fits.
        scale: Needed if the study has several.
        outcome: Needed if the study has several.
        model: A combined model's name, or default, in place of a scale.
    """
    import reassess
    from reassess_reports.store.files import open_private, write_csv

    if replication:
        if out or scale or outcome or model:
            raise InputError("--replication covers every model. Give it no other option.")
        _replicate(study, replication)
        return
    if out is None:
        raise InputError("Give --out FILE.csv for one set of rows, or --replication FOLDER.")
    if out.exists():
        raise InputError(f"{out} already exists. Choose another name with --out.")
    if out.suffix.lower() in (".dta", ".sav", ".xlsx", ".xls", ".rds", ".parquet"):
        raise InputError("The rows are written as CSV, which R and Stata read. End --out in .csv.")
    table = reassess.intervals(study, scale, outcome, model=model)
    out.parent.mkdir(parents=True, exist_ok=True)
    with open_private(out) as stream:
        write_csv(table, stream)
    print(
        f"Wrote {len(table):,} rows to {out}. They are about individual people: keep them "
        "restricted."
    )


def _replicate(study: Path, folder: Path) -> None:
    from reassess.api import replication
    from reassess_reports.store.replication import write_replication

    write_replication(replication(study), folder)
    print(
        f"Wrote {folder}. Its rows are about individual people: keep it restricted. To check the "
        f'models in R, run: Rscript "{folder / "replicate.R"}"'
    )


def simulate(
    folder: Path,
    /,
    *,
    people: int = 2_000,
    seed: int = 1,
    items: bool = False,
    export: bool = False,
) -> None:
    """Write a synthetic agency's exports and a study file for them.

    Args:
        folder: Where to write them.
        people: How many people.
        seed: The same seed gives the same agency.
        items: Include item scores. A raw export always has them.
        export: Write a raw case-management export and invented norms, not four tidy tables.
    """
    from reassess import simulate as simulator

    if export:
        study = simulator.simulate_export(people, seed=abs(seed)).save(folder)
    else:
        study = simulator.simulate(people, simulator.World(items=items), abs(seed)).save(folder)
    print(f"Wrote a synthetic agency. Next: reassess run {study}")
