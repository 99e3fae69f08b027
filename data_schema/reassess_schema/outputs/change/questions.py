"""The questions of the topic `change`. docs/methods.md gives the test behind each."""

from reassess_schema.outputs.conclusions import Calibration, Question, Sign


class ChangeQuestion(Question):
    CHANGE_MATTERS = "change_matters", Sign
    STUDY_SEM = "study_sem", Calibration
    SCORES_COPIED = "scores_copied", Sign
    RATERS_DIFFER = "raters_differ", Sign
    BEST_GROWTH_MODEL = "best_growth_model", str  # a growth model's name
