"""The flow that pools several runs."""

from pathlib import Path

from prefect import flow
from prefect.artifacts import create_markdown_artifact

import reassess
from reassess_flows.orchestration.deployments import FLOW_NAME
from reassess_flows.orchestration.summary import summary
from reassess_flows.runs.failures import guarded
from reassess_reports.document import Document
from reassess_reports.pooling import write_pool


@flow(name=f"{FLOW_NAME}-pool", persist_result=False)
def pool_here(folders: list[Path], out: Path) -> Document:
    """Pool the shareable part of several runs, and write the report."""
    document = guarded(lambda: write_pool(reassess.pool(folders), out))
    create_markdown_artifact(summary(document, document.warnings), description="Pooled answers")
    return document
