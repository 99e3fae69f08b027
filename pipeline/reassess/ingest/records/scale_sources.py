"""Which sources of assessments each scale is read from."""

from collections.abc import Sequence

from reassess.ingest.records.items import score_columns
from reassess.ingest.records.waves import wave_of
from reassess.ingest.sources.sheet import CORRECT_NAME, Sheet
from reassess_schema.errors import InputError
from reassess_schema.study import Study
from reassess_schema.study.scale import Scale
from reassess_schema.study.settings import header_key


def sources_of_scale(name: str, study: Study, sheets: Sequence[Sheet]) -> dict[int, Scale]:
    """By position among the sheets: the scale, less any total or items that the sheet lacks."""
    scale = study.scales[name]
    offered = [i for i, sheet in enumerate(sheets) if name in (sheet.source.scales or [name])]
    if not offered:
        raise InputError(
            f"No source of assessments lists {name!r} under its scales. Add it to one."
        )
    found = {i: held for i in offered if (held := _as_held(name, scale, sheets[i]))}
    wanted = score_columns(name, scale)
    if lacking := [c for c in wanted if not any(sheets[i].find(c) for i in found)]:
        likeliest = sheets[max(offered, key=lambda i: sum(bool(sheets[i].find(c)) for c in wanted))]
        lacking = [column for column in wanted if not likeliest.find(column)]
        raise InputError(*(likeliest.missing(column, CORRECT_NAME) for column in lacking))
    for i in offered:
        if i not in found and sheets[i].source.scales:
            raise InputError(sheets[i].missing(wanted[0], CORRECT_NAME))
    if scale.instrument and len(found) > 1:
        found = {i: held for i, held in found.items() if sheets[i].optional("instrument")} or found
    elif len(found) > 1:
        _check_not_another_scales(name, study, [sheets[i] for i in found])
    return found


def _as_held(name: str, scale: Scale, sheet: Sheet) -> Scale | None:
    """Instruments share a few item names, so one or two items do not make a sheet this scale's."""
    absent = [item for item in scale.items if not sheet.find(item)]
    has_total = bool((scale.column or not scale.items) and sheet.find(scale.column or name))
    if scale.items and not absent:
        return scale if has_total else scale.model_copy(update={"column": None})
    if len(absent) < len(scale.items) / 2:
        raise InputError(*(sheet.missing(item, CORRECT_NAME) for item in absent))
    # The words of its items are not those of its total.
    words = {} if scale.items else scale.answer_values
    return scale.model_copy(update={"items": [], "answer_values": words}) if has_total else None


def _check_not_another_scales(name: str, study: Study, sheets: Sequence[Sheet]) -> None:
    """Two instruments' files that each have a column TOTAL must not be read as one scale."""
    column = header_key(score_columns(name, study.scales[name])[0])
    for other, scale in study.scales.items():
        same = other != name and header_key(score_columns(other, scale)[0]) == column
        if same and (unclear := [sheet.label for sheet in sheets if not sheet.source.scales]):
            raise InputError(
                f"The scales {' and '.join(sorted((name, other)))} name the same column, and "
                f'several sources have it. Say which {unclear[0]} holds, with scales = ["..."].'
            )


def wide_columns(study: Study, sheet: Sheet, one_of_several: bool) -> list[str]:
    """The columns to gather from a wide sheet's waves."""
    names = sheet.source.scales or study.scales
    wanted = [column for name in names for column in score_columns(name, study.scales[name])]
    if not one_of_several:
        return wanted
    return [stub for stub in wanted if any(wave_of(c.name, stub) for c in sheet.columns)]
