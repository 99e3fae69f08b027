"""The summary of a run that Prefect keeps and shows, in Markdown."""

import re
from collections.abc import Sequence

from reassess_reports.document import Document


def summary(document: Document, warnings: Sequence[str]) -> str:
    """The report's first page, which has been through disclosure control and may be shared."""
    listed = "\n".join(f"- {_plain(warning)}" for warning in warnings)
    answers = (
        f"### {_plain(question)}\n**{_plain(answer.headline)}** {_plain(answer.detail)}"
        for question, answer in document.answers.items()
    )
    return "\n\n".join(
        [
            f"## {_plain(document.title)}",
            f"### Warnings\n{listed}" if warnings else "There are no warnings.",
            _plain(document.scope),
            *answers,
        ]
    )


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>#|!&~$])", r"\\\1", " ".join(text.split()))
