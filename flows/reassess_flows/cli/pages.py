"""Commands that write restricted pages about people, from the latest scoring or run."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reassess_reports.pages import Pages


def person(study: Path, person_id: str, /, *, run: Path | None = None) -> None:
    """Write a restricted one-page summary of one person.

    Args:
        study: The study file.
        person_id: Their id, as in the people table.
        run: Use this run, whose risks are not approved. Default: the latest scoring by the
            approved model or, until there is such a model, the latest run.
    """
    from reassess_reports.pages.folder import write_person

    print(f"Summary: {write_person(_pages(study, run), person_id)}")


def caseload(
    study: Path,
    /,
    *,
    officer: list[str] | None = None,
    office: list[str] | None = None,
    run: Path | None = None,
    out: Path | None = None,
) -> None:
    """Write restricted pages of each officer's and each office's people.

    Args:
        study: The study file.
        officer: Only this officer's. Repeat it for several.
        office: Only this office's. Repeat it for several.
        run: Use this run, whose risks are not approved. Default: the latest scoring by the
            approved model or, until there is such a model, the latest run.
        out: A folder, such as one on a shared drive. This study's earlier pages there are
            replaced. Default: restricted/caseloads in the scoring's or run's folder.
    """
    from reassess_reports.pages import Group
    from reassess_reports.pages.folder import write_caseloads

    pages, names = _pages(study, run), {Group.OFFICER: officer, Group.OFFICE: office}
    chosen = [pages.caseload(group, name) for group in names for name in names[group] or ()]
    for path in write_caseloads(pages, chosen, out, str(study.resolve())):
        print(f"Open: {path}")
    print("The pages are about individual people: keep them restricted.")


def _pages(study: Path, run: Path | None) -> "Pages":
    from reassess_flows.runs.approvals import pages_source
    from reassess_reports.pages import Pages
    from reassess_reports.render.logo import read_logo
    from reassess_schema.study import load_study

    settings = load_study(study)
    folder, approval = pages_source(study, settings, run)
    return Pages.open(folder, read_logo(settings), approval)
