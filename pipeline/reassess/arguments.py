"""Checks what a notebook passes to the API."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from reassess.ingest.sources.library import Frames
from reassess_schema.study import Study, load_study, parse_study
from reassess_schema.study.sources import TABLES

StudyLike = str | Path | Mapping[str, Any] | Study


def as_study(study: StudyLike) -> Study:
    if isinstance(study, Study):
        return study
    return parse_study(study, Path.cwd()) if isinstance(study, Mapping) else load_study(study)


def as_frames(frames: Frames) -> Frames:
    for name, frame in frames.items():
        several = frame.values() if name == "periods" and isinstance(frame, dict) else frame
        listed = [frame] if isinstance(frame, pd.DataFrame) and name != "periods" else several
        if name not in TABLES or not all(isinstance(each, pd.DataFrame) for each in listed):
            raise TypeError(f"{name}: expected a DataFrame called one of {', '.join(TABLES)}")
    return frames
