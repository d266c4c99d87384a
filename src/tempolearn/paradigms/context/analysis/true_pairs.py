"""Each participant's true pairs, against which their reconstruction is scored."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from tempolearn.analysis.trial_data import TrialData
from tempolearn.data.study import Study
from tempolearn.design.schedule import Columns


def find_true_pairs(
    study: Study, data: TrialData[Any], participant_ids: Iterable[str]
) -> dict[str, Columns]:
    """Return `first`, `second` and `pair_type` by participant.

    Imported data has no schedules, so its pairs are those of the learning and test trials. A
    participant whose trials do not show every first object is omitted.
    """
    if not study.is_imported:
        return {name: study.schedule(name).tables["pairs"] for name in participant_ids}
    learning, afc = data.get_trials("learning"), data.get_trials("afc")
    previous = learning.groupby("participant_id")[["trial", "position", "object"]].shift()
    is_second = (learning["position"] == 2) & (previous["position"] == 1)
    is_second &= learning["trial"] == previous["trial"] + 1
    is_independent = (afc["trial_type"] == "independent").to_numpy(bool)
    tested_types = np.where(is_independent, "independent", "dependent")
    parts = (
        learning.assign(first=previous["object"], second=learning["object"])[is_second],
        afc.assign(first=afc["cue"], second=afc["target"], pair_type=tested_types).dropna(
            subset="trial_type"
        ),
    )
    names = ["participant_id", "first", "second", "pair_type"]
    pairs = pd.concat([part[names] for part in parts]).dropna().drop_duplicates()
    return {
        str(name): {column: rows[column].to_numpy() for column in names[1:]}
        for name, rows in pairs[pairs["participant_id"].isin(participant_ids)].groupby(names[0])
        if rows["first"].nunique() == data.settings.design.structure.pair_count
    }
