"""The command that pools several runs."""

from pathlib import Path

from reassess_flows.cli.options import ServerUrl


def pool(
    folders: list[Path], /, *, out: Path, no_prefect: bool = False, server: ServerUrl = None
) -> None:
    """Pool the shareable part of several agencies' or regions' runs.

    Args:
        folders: Two or more run folders. Only manifest.json and tables/ are read.
        out: A new folder for the report and its tables.
        no_prefect: Do the same steps directly, which starts sooner.
    """
    import reassess
    from reassess_flows.orchestration.launch import pool_as_flow
    from reassess_reports.pooling import write_pool
    from reassess_reports.store.files import printable

    if no_prefect:
        document = write_pool(reassess.pool(folders), out)
    else:
        document = pool_as_flow([path.absolute() for path in folders], out.absolute(), server)
    for question, answer in document.answers.items():
        print(printable(f"{question}\n  {answer.headline} {answer.detail}"))
    for warning in document.warnings:
        print(printable(f"Warning: {warning}"))
    print(f"Report: {out.absolute() / 'report.html'}")
