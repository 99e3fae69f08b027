"""What became of each answer, which follows from what became of its assessment."""

from collections.abc import Mapping, Sequence

import numpy as np

from reassess.arrays import Mask
from reassess.ingest.records.answers import Answers
from reassess.ingest.records.assessments import ScaleRows
from reassess.ingest.records.items import conflict, score_columns
from reassess.ingest.records.ledger import LATER, REPEAT, Account, Reason, fault
from reassess_schema.outputs.sample.ledger_codes import LedgerCode, LedgerStatus
from reassess_schema.study import Study
from reassess_schema.study.settings import header_key

_FORM_NOT_USED = Reason(LedgerCode.FORM_NOT_USED, "its assessment is not used", listed=False)
_NO_SCALE = Reason(LedgerCode.ITEM_IN_NO_SCALE, "no scale uses its item", listed=False)
_BLANK = Reason(LedgerCode.NO_SCORE, "no answer", listed=False)


def account_for(
    answers: Answers, scales: Mapping[str, Sequence[ScaleRows]], study: Study
) -> Account:
    """The answers of a form that was left out, such as a draft, are never faults."""
    account, form, item = answers.account, answers.form, answers.item
    own = answers.form_of_assessment
    size = max(own.max(initial=0), form.max(initial=0)) + 2

    def of_forms(assessments: Mask) -> Mask:
        return np.asarray(np.bincount(own[assessments & (own >= 0)], minlength=size) > 0)[form]

    read, wanted, used = np.zeros((3, len(form)), dtype=bool)
    for name, scale in study.scales.items():
        keys = {*map(header_key, score_columns(name, scale))}
        at = [i for header, i in answers.categories.items() if header_key(header) in keys]
        in_scale = np.isin(item.codes, at)
        for source in (s for s in scales[name] if s.sheet is answers.forms):
            person = np.full(size, -1, dtype=np.int32)
            person[own[own >= 0]] = source.person[own >= 0]
            account.person = person[form]
            account.mark(of_forms(source.later), LATER)
            live = of_forms(source.having(LedgerStatus.USED, LedgerStatus.FAULT))
            read |= live
            wanted |= live & in_scale
            used |= of_forms(source.having(LedgerStatus.USED)) & in_scale
    unnamed = np.setdiff1d(np.arange(len(item.categories)), list(answers.categories.values()))
    account.unused_values += list(item.categories[unnamed])
    account.mark(~read, _FORM_NOT_USED)
    account.mark(answers.blank, _BLANK)
    account.mark(item.codes < 0, fault(LedgerCode.BLANK_VALUE, "its item is blank"))
    account.mark(~wanted, _NO_SCALE)
    account.mark(answers.conflicting, conflict("its item has another answer on the same form"))
    account.mark(~used, _FORM_NOT_USED)
    account.mark(answers.repeated, REPEAT)
    return account
