"""The `[design]` section of a context study."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidatorFunctionWrapHandler, model_validator

from tempolearn.design.toml_files import SettingsSection
from tempolearn.paradigms.context.design.feasibility import (
    MAX_LEAD_IN_PAIRS,
    MAX_PAIRS,
    MAX_PAIRS_PER_TYPE,
    MIN_PAIRS,
    check_design,
    count_runs_per_block,
)
from tempolearn.paradigms.context.design.structure import (
    CONTEXT_LABELS,
    PAPER_STRUCTURE,
    TEN_OBJECT_STRUCTURE,
    PairStructure,
)

MAX_AFC_TRIALS = 2000
MAX_CONDITIONS = 8
MIN_RUN_LENGTH = 2


def _parse_condition_name(value: Any) -> str:
    name = str(value).strip().lower()
    # Reports use "all" for the whole sample, and spreadsheets read the others as other values.
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,29}", name) or name in ("all", "true", "false"):
        raise ValueError(
            f"{value!r} cannot name a condition. Use up to 30 letters, digits, - and _, starting "
            'with a letter, other than "all", "true" and "false".'
        )
    return name


def _parse_run_length(value: Any) -> int | tuple[int, int]:
    parts = value if isinstance(value, list | tuple) else re.split(r"(?<=\d)\s*[-–,]", str(value))
    texts = [str(part).strip().removesuffix(".0") for part in parts]
    lengths = sorted({int(text) for text in texts if re.fullmatch("[0-9]{1,5}", text)})
    is_valid = len(texts) in (1, 2) and len(lengths) == len(set(texts))
    if not is_valid or lengths[0] < MIN_RUN_LENGTH or lengths[-1] > MAX_PAIRS:
        raise ValueError(
            f"give a whole number from {MIN_RUN_LENGTH} to {MAX_PAIRS}, or a range of two such as "
            f"[20, 60]; got {repr(value)[:60]}."
        )
    return (lengths[0], lengths[1]) if len(lengths) == 2 else lengths[0]


ConditionName = Annotated[str, BeforeValidator(_parse_condition_name)]
RunLength = Annotated[int | tuple[int, int], BeforeValidator(_parse_run_length)]


class ContextDesign(SettingsSection):
    """What is shown, and how often."""

    conditions: tuple[ConditionName, ...] = Field(
        ("unsignaled", "signaled"), min_length=1, max_length=MAX_CONDITIONS
    )
    """The conditions, which are filled in balance. In "signaled" the [cue] shows the context, and
    in "unsignaled" nothing does. Any other name needs an [[overrides]] table."""
    contexts: int = Field(2, ge=2, le=len(CONTEXT_LABELS))
    """The number of contexts, labelled A, B, C and so on."""
    shared_pairs: int = Field(1, ge=0, le=MAX_PAIRS_PER_TYPE)
    """Pairs that are the same in every context."""
    swapped_pairs: int = Field(3, ge=0, le=MAX_PAIRS_PER_TYPE)
    """Pairs that exchange their second objects between contexts."""
    specific_pairs: int = Field(1, ge=0, le=MAX_PAIRS_PER_TYPE)
    """Pairs whose second object appears in one context only. The line objects = 10 selects the
    paper's variant without one, which is swapped_pairs = 4 and specific_pairs = 0."""
    pairs: int = Field(800, ge=MIN_PAIRS, le=MAX_PAIRS)
    """Pairs in the whole stream. Each is two trials."""
    blocks: int = Field(4, ge=1, le=50)
    """Learning blocks, with a break after each."""
    pairs_per_run: RunLength = 50
    """Pairs between two switches of context: a multiple of the pairs in a context (5), or a range
    to draw from, such as [20, 60]."""
    transition_probability: float = Field(1.0, ge=0.5, le=1)
    """The proportion of pairs that end in their own second object. The others end in another
    second object of the same context."""
    locations: Literal["random", "fixed"] = "random"
    """Either "random" (never the same location twice in a row) or "fixed" (each object keeps one
    location, so that gaze can anticipate it)."""
    afc_trials: int = Field(54, ge=1, le=MAX_AFC_TRIALS)
    """Trials of the 2AFC test. A full set has 54 in the default design. Full sets are repeated, and
    a remainder is drawn evenly from the three kinds of trial in every context."""
    lead_in: Literal["neither_option", "other_pairs"] = "neither_option"
    """The pairs before each 2AFC cue: "neither_option" shows neither the target nor the lure.
    "other_pairs" allows any pair but the tested one, so the lure can be among them."""
    lead_in_pairs: int = Field(3, ge=1, le=MAX_LEAD_IN_PAIRS)
    """The number of those pairs."""
    practice_trials: int = Field(8, ge=0, le=100)
    """Trials of the ×/+ task on other objects, with feedback."""

    @property
    def structure(self) -> PairStructure:
        return PairStructure(
            self.contexts, self.shared_pairs, self.swapped_pairs, self.specific_pairs
        )

    @property
    def objects(self) -> int:
        """The number of objects in the stream."""
        return self.structure.pair_count + self.structure.second_count

    @property
    def runs(self) -> int:
        """The number of runs in the stream."""
        return self.blocks * count_runs_per_block(self)

    @property
    def run_length_range(self) -> tuple[int, int]:
        length = self.pairs_per_run
        return (length, length) if isinstance(length, int) else length

    @property
    def hides_lure(self) -> bool:
        return self.lead_in == "neither_option"

    @model_validator(mode="wrap")
    @classmethod
    def _check_design(cls, values: Any, validate: ValidatorFunctionWrapHandler) -> Self:
        """Apply `objects`, which is not stored because it follows from the numbers of pairs."""
        objects = None
        if isinstance(values, dict):
            values = dict(values)
            objects = values.pop("objects", None)
        design: Self = validate(values)
        if objects is not None:
            count = str(objects).strip().removesuffix(".0")
            if count == "10" and design.structure == PAPER_STRUCTURE:
                variant = TEN_OBJECT_STRUCTURE
                changes = {"swapped_pairs": variant.swapped, "specific_pairs": variant.specific}
                design = validate(values | changes)
            if count != str(design.objects):
                raise ValueError(
                    f"objects = {count[:20]} does not match contexts and the numbers of pairs, "
                    f"which need {design.objects}. Remove objects, and set contexts, shared_pairs, "
                    "swapped_pairs and specific_pairs. With their defaults, it can be 10 or 11."
                )
        if len(set(design.conditions)) < len(design.conditions):
            raise ValueError("conditions names the same condition twice.")
        check_design(design)
        return design
