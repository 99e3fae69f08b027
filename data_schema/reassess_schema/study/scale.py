"""A `[scales.NAME]` section."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from reassess_schema.study.presets import PRESETS
from reassess_schema.study.settings import Day, Settings, Share, Span, header_key, label_key

ChangeMethod = Literal["jt", "gln", "en", "hll", "ha"]


class Scale(Settings):
    """One repeated score."""

    preset: str | None = None
    """A known instrument, which supplies the range and the item count."""
    column: str | None = None
    """The column of totals. Default: the scale's name, unless `items` are given."""
    instrument: str | None = None
    """Use only the rows whose `instrument` column holds this."""
    min: float
    """The lowest possible total."""
    max: float
    """The highest possible total."""
    static: bool = False
    """True for a scale such as Static-99R. Its scores are never too old to use, and it is neither
    compared by rule nor analysed for change."""
    retired: Day | None = None
    """The day from which it was no longer used. Default: once its use has plainly stopped."""
    answer_values: dict[str, float] = Field(default_factory=dict)
    """The score of each answer in words, such as `{ LOW = 0, MOD = 1, HIGH = 2 }`: of the items,
    or of the total if there are none. "1 - Some concern" is 1 without it."""
    expires_days: Span | None = None
    """A score is used on this many days after its date, and is missing after that."""
    overdue_days: Span | None = None
    """A person is overdue once their latest assessment is older than this. Default:
    `expires_days`, or else `[analysis]`'s `overdue_days`."""
    higher_is_riskier: bool = True
    """False for a protective score."""
    reliability: Share | None = None
    """The reliability to judge change by. Default: estimated from the data."""
    sd: float | None = Field(default=None, gt=0)
    """The SD that goes with `reliability`. Default: the SD of first scores."""
    sem: float | None = Field(default=None, gt=0)
    """The standard error of measurement. It wins over `reliability`."""
    change_method: ChangeMethod = "jt"
    """The reliable change index that labels people."""
    cutoff: float | None = None
    """Scores at or past this are on the risky side, for clinically significant change."""
    items: list[str] = Field(default_factory=list)
    """Item columns to add up. The total then comes from them."""
    item_min: float | None = None
    """The lowest score of an item."""
    item_max: float | None = None
    """The highest score of an item."""
    item_ranges: dict[str, tuple[float, float]] = Field(default_factory=dict)
    """The range of each item that differs, such as `{ age = [-3, 1] }`."""
    optional_items: list[str] = Field(default_factory=list)
    """Items that apply only to some people. Blank or not applicable adds 0, unprorated."""
    reversed_items: list[str] = Field(default_factory=list)
    """Items counted from the other end of their range."""
    subtracted_items: list[str] = Field(default_factory=list)
    """Items taken off the total."""
    domains: dict[str, Annotated[list[str], Field(min_length=1)]] = Field(default_factory=dict)
    """Groups of items, such as `{ social = ["peers", "family"] }`. Each is their sum."""
    items_correlate: bool = True
    """False if some items rightly fall as the others rise. Otherwise that stops a run, unless a
    recorded total bears out their sum."""
    not_applicable: list[str | float] = Field(default_factory=list)
    """Codes for "does not apply" in optional items, besides a blank, NA and N/A."""
    max_missing_items: int = Field(default=0, ge=0)
    """An assessment with more items missing than this has no total."""
    missing_items: Literal["prorate", "zero"] = "prorate"
    """A missing item takes the person's mean share of the other items' ranges, or adds 0."""

    @model_validator(mode="before")
    @classmethod
    def _from_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(given.get("preset"), str):
            return given
        return _preset_settings(given["preset"], given) | given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min >= self.max:
            raise ValueError("min must be below max")
        if self.cutoff is not None and not self.min <= self.cutoff <= self.max:
            raise ValueError("cutoff must lie between min and max")
        if self.sem and self.sd and self.sem >= self.sd:
            raise ValueError("sem must be below sd")
        for limit in ("expires_days", "overdue_days"):
            if self.static and getattr(self, limit):
                raise ValueError(f"a static score is never too old, so it cannot have {limit}")
        self._check_items()
        self._check_answer_values()
        return self

    def _check_answer_values(self) -> None:
        if len({*map(label_key, self.answer_values)}) < len(self.answer_values):
            raise ValueError("answer_values lists an answer twice. Remove one")
        ranges = [*map(self.item_range, self.items)] or [(self.min, self.max)]
        for answer, value in self.answer_values.items():
            if not any(low <= value <= high for low, high in ranges):
                whose = "every item's range" if self.items else "min to max"
                raise ValueError(f"answer_values puts {answer!r} outside {whose}. Correct it")

    def _check_items(self) -> None:
        special = [*self.optional_items, *self.reversed_items, *self.subtracted_items]
        special += [item for items in self.domains.values() for item in items]
        if both := {*map(header_key, self.domains)} & {*map(header_key, self.items)}:
            raise ValueError(f"a domain and an item are both called {min(both)}")
        if stray := sorted({*special, *self.item_ranges} - {*self.items}):
            raise ValueError(f"{', '.join(stray)} must also be listed in items")
        if len({header_key(item) for item in self.items}) < len(self.items):
            raise ValueError("an item is listed twice")
        if any(low >= high for low, high in map(self.item_range, self.items)):
            raise ValueError("each item's lowest score must be below its highest")
        required = len({*self.items} - {*self.optional_items})
        if self.max_missing_items and self.max_missing_items >= required:
            raise ValueError("max_missing_items must be below the number of required items")

    def item_range(self, item: str) -> tuple[float, float]:
        if item in self.item_ranges:
            return self.item_ranges[item]
        if self.item_min is None or self.item_max is None:
            raise ValueError("items need item_min and item_max, or item_ranges")
        return self.item_min, self.item_max

    def part_range(self, part: str) -> tuple[float, float]:
        """The range of an item as it is scored, or of what a domain's items add up to."""
        if part not in self.domains:
            return self.item_range(part)
        signs = {item: -1 if item in self.subtracted_items else 1 for item in self.domains[part]}
        ends = [sorted(sign * end for end in self.item_range(i)) for i, sign in signs.items()]
        return sum(low for low, _ in ends), sum(high for _, high in ends)

    def raw_item(self, item: str, added: Any) -> Any:
        """An item's score as it was written, from what it adds to the total. Arrays work too."""
        value = -added if item in self.subtracted_items else added
        return sum(self.item_range(item)) - value if item in self.reversed_items else value

    @property
    def direction(self) -> int:
        """+1 where a rise means more risk, else -1."""
        return 1 if self.higher_is_riskier else -1


def _preset_settings(name: str, given: dict[str, Any]) -> dict[str, Any]:
    known = {header_key(title).replace("/", ""): preset for title, preset in PRESETS.items()}
    preset, items = known.get(header_key(name).replace("/", "")), given.get("items")
    if preset is None:
        raise ValueError(
            f"preset must be one of {', '.join(PRESETS)}; or remove it, and give min and max"
        )
    found: dict[str, Any] = {
        "higher_is_riskier": preset.higher_is_riskier,
        "items_correlate": preset.items_correlate,
    }
    if preset.total:
        found["min"], found["max"] = preset.total
    if preset.item_range:
        found["item_min"], found["item_max"] = preset.item_range
    if items and isinstance(items, list):
        if preset.items and len(items) != preset.items:
            raise ValueError(f"{name} has {preset.items} items, but {len(items)} are listed")
        found["optional_items"] = [items[number - 1] for number in preset.optional_items]
        if preset.subtracted_items:
            _check_protective_items(name, preset.subtracted_items, given)
    return found


def _check_protective_items(name: str, count: int, given: dict[str, Any]) -> None:
    def listed(key: str) -> int:
        return len(given[key]) if isinstance(given.get(key), list) else 0

    # Reversed instead, they give a total with a range of the study's own.
    own_way = {"min", "max"} <= {*given} and listed("reversed_items") == count
    if listed("subtracted_items") != count and not own_way:
        raise ValueError(
            f"{name}'s total takes off its {count} protective items. List them under "
            "subtracted_items; or, if the export has already turned them round, remove preset"
        )
