"""The trials, validations and screen size that a recording's messages describe."""

import re
from dataclasses import dataclass, field
from math import isnan, nan
from typing import NamedTuple

import pandas as pd

NUMBER = r"(-?\d+(?:\.\d+)?)"
AREA_PATTERN = re.compile(rf"!V IAREA RECTANGLE \d+ {NUMBER} {NUMBER} {NUMBER} {NUMBER} (.+)")
SCREEN_PATTERN = re.compile(rf"(?:DISPLAY|GAZE)_COORDS[ =]+{NUMBER} {NUMBER} {NUMBER} {NUMBER}")
CALIBRATION_PATTERN = re.compile(r"!CAL (?:CALIBRATION|VALIDATION) .*?\b(LEFT|RIGHT)\b")
ERROR_PATTERN = re.compile(rf"ERROR +{NUMBER} avg\. +{NUMBER} max")


class InterestArea(NamedTuple):
    """The centre as x + iy in screen pixels, and the radius of the largest circle inside."""

    centre: complex
    radius: float


class Validation(NamedTuple):
    """The mean and the largest error of a validation, in degrees."""

    mean_error: float = nan
    max_error: float = nan


@dataclass
class TrackerTrial:
    """The messages from one `TRIALID` to the next. `onset` is in seconds on the tracker's clock."""

    table_name: str
    identifier: str
    onset: float = nan
    areas: dict[str, InterestArea] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)


def parse_trials(messages: pd.DataFrame) -> list[TrackerTrial]:
    """Return the trials in the order of `Recording.messages`."""
    trials: list[TrackerTrial] = []
    for time, text in zip(messages["event_time"].tolist(), messages["event"].tolist(), strict=True):
        if text.startswith("TRIALID "):
            table_name, _, identifier = text.removeprefix("TRIALID ").rpartition(" ")
            trials.append(TrackerTrial(table_name, identifier))
        elif not trials:
            continue
        elif text == "onset" and isnan(trials[-1].onset):
            trials[-1].onset = time
        elif text.startswith("!V TRIAL_VAR "):
            name, _, value = text.removeprefix("!V TRIAL_VAR ").partition(" ")
            trials[-1].variables[name] = value
        elif match := AREA_PATTERN.fullmatch(text):
            left, top, right, bottom = map(float, match.groups()[:4])
            centre, radius = complex(left + right, top + bottom), min(right - left, bottom - top)
            trials[-1].areas[match[5]] = InterestArea(centre / 2, radius / 2)
    return trials


def find_screen_size(messages: pd.DataFrame) -> tuple[int, int] | None:
    """Return the width and the height in pixels, if a message gives them."""
    if not (match := next(filter(None, map(SCREEN_PATTERN.match, messages["event"])), None)):
        return None
    left, top, right, bottom = map(float, match.groups())
    return round(right - left + 1), round(bottom - top + 1)


def find_validation(messages: pd.DataFrame, eye: str, time: float) -> Validation:
    """Return the last validation of `eye` before `time`, unless a calibration followed it."""
    is_candidate = messages["event"].str.startswith("!CAL ") & (messages["time"] <= time)
    for text in reversed(messages.loc[is_candidate, "event"].tolist()):
        match = CALIBRATION_PATTERN.match(text)
        if match and match[1].lower() == eye and "ABORTED" not in text:
            errors = ERROR_PATTERN.search(text)
            return Validation(*map(float, errors.groups())) if errors else Validation()
    return Validation()
