"""What can become of an input row. Code branches on these, never on the ledger's sentences."""

from enum import StrEnum


class LedgerStatus(StrEnum):
    """Whether a row was used and, if not, whether it needs correcting."""

    USED = "used"
    NOT_USED = "not used"
    FAULT = "fault"
    LATER = "after the as-of date"


class LedgerCode(StrEnum):
    """Why a row has its status. Sentences that differ only in the column named share a code."""

    # Used.
    USED = "used"
    JOINED_ORDER = "joined_order"
    NEVER_ASSESSED = "never_assessed"
    NO_TIME_AT_RISK = "no_time_at_risk"
    FAULT_IN_OTHER_TABLE = "fault_in_other_table"
    MISSING_COVARIATE = "missing_covariate"
    FALLBACK_DATE = "fallback_date"
    DATED_TO_ADMISSION = "dated_to_admission"
    AFTER_SUPERVISION = "after_supervision"
    RELEASE_ASSUMED = "release_assumed"
    ENTERS_LATE = "enters_late"
    EXPIRED = "expired"
    TOTAL_FROM_ITEMS = "total_from_items"
    RECORDED_TOTAL = "recorded_total"
    MERGED_ID = "merged_id"

    # Not known yet on the as-of date.
    AFTER_AS_OF = "after_as_of"

    # Not used, because the row belongs to another table, scale or study.
    OTHER_INSTRUMENT = "other_instrument"
    NO_EVENT = "no_event"
    NO_SPELL = "no_spell"
    NO_MERGE = "no_merge"
    OTHER_TABLE = "other_table"
    ITEM_IN_NO_SCALE = "item_in_no_scale"
    NOT_IN_PEOPLE_TABLE = "not_in_people_table"

    # Not used, although nothing is wrong with the row.
    DUPLICATE = "duplicate"
    OUTSIDE_FOLLOW_UP = "outside_follow_up"
    OUTSIDE_SUBSET = "outside_subset"
    BEFORE_LOOKBACK = "before_lookback"
    STARTS_AFTER_EXTRACT = "starts_after_extract"
    PERSON_LEFT_OUT = "person_left_out"
    FILTERED_OUT = "filtered_out"
    NO_ORDER = "no_order"
    EVENT_IN_CUSTODY = "event_in_custody"
    FORM_NOT_USED = "form_not_used"
    EVENT_UNOBSERVED = "event_unobserved"
    BEFORE_RECORDS = "before_records"
    NO_SCORE = "no_score"
    TOO_MANY_ITEMS_MISSING = "too_many_items_missing"
    TYPE_IN_NO_OUTCOME = "type_in_no_outcome"

    # Faults.
    EXTRA_CELLS = "extra_cells"
    NO_PERSON_ID = "no_person_id"
    UNKNOWN_PERSON = "unknown_person"
    UNKNOWN_FORM = "unknown_form"
    CONFLICTING_ANSWERS = "conflicting_answers"
    BLANK_VALUE = "blank_value"
    NOT_A_NUMBER = "not_a_number"
    OUT_OF_RANGE = "out_of_range"
    UNREADABLE_DATE = "unreadable_date"
    PLACEHOLDER_DATE = "placeholder_date"
    FUTURE_DATE = "future_date"
    ENDS_BEFORE_START = "ends_before_start"
    FOLLOW_UP_TOO_LONG = "follow_up_too_long"
    CONTRADICTS_EARLIER_ROW = "contradicts_earlier_row"
    FLAG_CONTRADICTS_DATE = "flag_contradicts_date"
    UNREADABLE_FLAG = "unreadable_flag"
