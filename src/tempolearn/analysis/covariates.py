"""Reading the covariates that `[analysis] covariates` names."""

import numpy as np
import pandas as pd

from tempolearn.data.damage import DamageReport
from tempolearn.data.participants_file import PARTICIPANTS_FILE
from tempolearn.data.questionnaires import list_answer_columns, read_answer_columns
from tempolearn.data.study import Study
from tempolearn.data.tabular.reader import MISSING_MARKERS, parse_numbers
from tempolearn.errors import UserError, format_suggestion

MAX_LEVEL_COUNT = 12


def read_covariates(study: Study, participants: pd.DataFrame, damage: DamageReport) -> pd.DataFrame:
    """Return the covariates of `participants`, as floats or as categories. Networks have none.

    Parameters
    ----------
    study
        The study, whose settings name the covariates.
    participants
        Rows of participants.csv, indexed by participant ID.
    damage
        The answers of a participant with a damaged questionnaire file are missing.

    Raises
    ------
    UserError
        If a covariate is unknown, mixes numbers with text, or is free text.
    """
    names = () if study.source == "model" else study.settings.analysis.covariates
    columns = {str(name).strip().lower(): values for name, values in participants.items()}
    item_names = [column.name for column in list_answer_columns(study.settings)]
    if (set(item_names) & set(names)) - set(columns):
        ids = list(participants.index)
        for questionnaire in study.settings.questionnaires:
            ids = damage.filter_ids(questionnaire.name, ids)
        answers = read_answer_columns(study, ids).reindex(participants.index)
        columns = dict(answers.items()) | columns
    for name in names:
        if name not in columns and study.pilot:  # The lab adds its columns to the main study.
            columns[name] = pd.Series(np.nan, participants.index)
        elif name not in columns:
            raise UserError(
                f"analysis.covariates: '{name}' is neither a column of {PARTICIPANTS_FILE} nor a "
                f"questionnaire item. {format_suggestion(name, [*columns, *item_names])}"
            )
    parsed = {name: parse_covariate(columns[name], name, name in item_names) for name in names}
    return pd.DataFrame(parsed, participants.index)


def parse_covariate(values: pd.Series, name: str, is_choice: bool = False) -> pd.Series:
    """Return `values` as floats if they are numbers, and otherwise as lower-case categories.

    With `is_choice`, text is always categorical, such as the choices "1" and "2 or more".
    """
    if pd.api.types.is_numeric_dtype(values):
        return values.astype(float)
    texts = values.astype("str").str.strip().str.lower().str.normalize("NFC")
    if is_choice:
        return texts.astype("category")
    texts = texts.mask(texts.isin(set(MISSING_MARKERS.to_pylist()) - {"none"}))
    numbers = pd.Series(parse_numbers(texts.fillna("").to_numpy(dtype=object)), values.index)
    numbers = numbers.where(np.isfinite(numbers))
    is_text = texts.notna() & numbers.isna()
    if is_text.any() and numbers.notna().any():
        rare_id = (is_text if is_text.sum() <= numbers.count() else numbers.notna()).idxmax()
        raise UserError(
            f"The covariate '{name}' mixes numbers and text: {rare_id} has "
            f"{values[rare_id][:40]!r} in {PARTICIPANTS_FILE}. Correct that cell, or empty it."
        )
    if not is_text.any():
        if texts.str.contains(",").any() and texts.str.contains(".", regex=False).any():
            raise UserError(
                f"The covariate '{name}' has both decimal commas and decimal points in "
                f"{PARTICIPANTS_FILE}. Use one of them, and no thousands separator."
            )
        return numbers
    if (level_count := texts.nunique()) > MAX_LEVEL_COUNT:
        raise UserError(
            f"The covariate '{name}' has {level_count:,} different texts. A covariate must be "
            f"numbers, or at most {MAX_LEVEL_COUNT} categories."
        )
    return texts.astype("category")
