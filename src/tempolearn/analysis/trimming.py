"""Removing outlying response times from a paradigm's stream."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import special

from tempolearn.analysis.scoring import match_value, select_unspoiled, to_float_array
from tempolearn.design.analysis_settings import AnalysisSettings
from tempolearn.design.study_settings import StudySettings
from tempolearn.errors import UserError
from tempolearn.paradigm import StreamColumns, get_paradigm

MAD_TO_SD = 1 / float(special.ndtri(0.75))


def find_outliers(
    values: pd.Series, keys: list[np.ndarray], method: str, limit: float
) -> np.ndarray:
    """Return a mask of the values more than `limit` SDs or scaled MADs from their cell's centre.

    `keys` define the cells, and `method` is `sd` or `mad`. A cell without spread has no outliers.
    """
    cells = values.groupby(keys)
    distances = (values - cells.transform("mean" if method == "sd" else "median")).abs()
    spread = (
        cells.transform("std")
        if method == "sd"
        else distances.groupby(keys).transform("median") * MAD_TO_SD
    )
    return ((distances > limit * spread) & (spread > 0)).to_numpy()


def select_trimmable(trials: pd.DataFrame, stream: StreamColumns) -> np.ndarray:
    """Return a mask of the unspoiled trials that have a response time and are not errors."""
    is_trimmable = select_unspoiled(trials) & (to_float_array(trials[stream.response_time]) > 0)
    if stream.correct in trials:
        is_trimmable &= ~match_value(trials[stream.correct], 0)
    return is_trimmable


def trim_response_times(
    settings: StudySettings, tables: Mapping[str, pd.DataFrame]
) -> Mapping[str, pd.DataFrame]:
    """Return `tables` with NaN for each response time that `[analysis] rt_trimming` removes.

    The limits are those of each participant and session. They ignore the trial type, since
    trimming within types would enlarge chance differences between them.

    Raises
    ------
    UserError
        If trimming is set, and the paradigm declares no `stream_columns`.
    """
    options, stream = settings.analysis, get_paradigm(settings.paradigm).stream_columns
    if options.rt_trimming == "none":
        return tables
    if stream is None:
        raise UserError(
            f'analysis.rt_trimming = "{options.rt_trimming}" needs stream_columns, and the '
            f"paradigm '{settings.paradigm}' declares none."
        )
    if (trials := tables.get(stream.table)) is None or stream.response_time not in trials:
        return tables
    times = trials[stream.response_time]
    is_outlier = find_outliers(
        times.where(select_trimmable(trials, stream)),
        [pd.factorize(trials[name])[0] for name in ("participant_id", "session") if name in trials],
        options.rt_trimming,
        options.rt_trimming_limit,
    )
    return {**tables, stream.table: trials.assign(**{stream.response_time: times.mask(is_outlier)})}


def format_trimming(options: AnalysisSettings) -> str:
    """Return "none", or text such as "2.5 SD"."""
    method = options.rt_trimming
    return method if method == "none" else f"{options.rt_trimming_limit:g} {method.upper()}"
