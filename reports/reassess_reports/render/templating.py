"""The one way that a template becomes HTML, for reports, people's pages and the front page."""

import base64
from functools import cache

import jinja2


@cache
def templates(package: str) -> jinja2.Environment:
    """A package's templates, and after them the shared skeleton and stylesheet.

    Everything put into a page is escaped, and a name that a template lacks is an error.
    """
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(package), jinja2.PackageLoader("reassess_reports.render")]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["data_url"] = _data_url
    environment.filters["css_text"] = _css_text
    return environment


def _css_text(text: str) -> str:
    """For a quoted string in a stylesheet, where HTML's escapes mean nothing."""
    return "".join(letter if letter.isalnum() else f"\\{ord(letter):x} " for letter in text)


def _data_url(image: bytes) -> str:
    kind = "png" if image.startswith(b"\x89PNG") else "svg+xml"
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"
