"""Measures of how well each session ran: completeness, interruptions and timing."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from tempolearn.analysis.sample import Sample
from tempolearn.analysis.scoring import select_unspoiled
from tempolearn.analysis.sessions import list_table_sessions
from tempolearn.data.record_types import Sitting

INTERRUPTION_PREFIX = "interruptions_"
TRACKER_LOSS_PREFIX = "The tracker was lost"  # as session.json stores it, in every format


def compute_session_quality(sample: Sample) -> pd.DataFrame:
    """Return a row per reportable participant: trials per task, interruptions, and timing.

    Counts are totals over the sessions.
    """
    ids, sittings = sample.reportable_ids, _list_sittings(sample)
    table_sessions = list_table_sessions(sample.study.settings, sample.tables)
    quality = pd.DataFrame(index=ids)
    for name, table in sample.all_tables.items():
        trials = table[table["draw"].fillna(1) == 1] if "draw" in table else table
        quality[f"{name}_rows"] = trials["participant_id"].value_counts().reindex(ids, fill_value=0)
        planned = {
            participant_id: record.planned_rows[name] * len(table_sessions[name])
            for participant_id, record in sample.records.items()
            if name in record.planned_rows
        }
        if planned:
            quality[f"{name}_planned"] = pd.Series(planned)
        if name in sample.main_table_names:
            counts = trials.loc[~select_unspoiled(trials), "participant_id"].value_counts()
            quality[f"{name}_spoiled"] = counts.reindex(ids, fill_value=0)
    quality["spoiled_trials"] = quality.filter(regex="_spoiled$").sum(axis=1)
    quality = quality.join(_count_interruptions(sittings).reindex(ids, fill_value=0))
    stream = sample.study.definition.stream_columns
    table_name = stream.table if stream else next(iter(sample.tables))
    timing = sample.all_tables[table_name].set_index("participant_id")
    timing = timing.reindex(columns=["onset_error", "dropped_frames"])
    errors_ms = (timing["onset_error"].abs() * 1000).groupby(level=0)
    resumes: Counter[str] = Counter()
    for records in sample.session_records.values():
        resumes.update({name: len(r.sittings) - 1 for name, r in records.items() if r.sittings})
    return quality.assign(
        interruptions=pd.Series(resumes, dtype=float),
        trials_with_dropped_frames=timing["dropped_frames"].clip(upper=1).groupby(level=0).mean(),
        mean_onset_error_ms=errors_ms.mean(),
        worst_onset_error_ms=errors_ms.max(),
        refresh_hz=pd.Series(
            {participant_id: s[0].get("refresh_hz") for participant_id, s in sittings.items()},
            dtype=float,
        ),
        input_backend=pd.Series(
            {participant_id: s[0].get("input_backend") for participant_id, s in sittings.items()},
            dtype="str",
        ),
    )


def _list_sittings(sample: Sample) -> dict[str, list[Sitting]]:
    """Return the sittings of all sessions, for each participant who has any."""
    sittings: dict[str, list[Sitting]] = {}
    for records in sample.session_records.values():
        for participant_id, record in records.items():
            sittings.setdefault(participant_id, []).extend(record.sittings)
    return {participant_id: each for participant_id, each in sittings.items() if each}


def _count_interruptions(sittings: Mapping[str, list[Sitting]]) -> pd.DataFrame:
    """Return participants × causes: how many interruptions of each cause a session recorded."""
    counts = {
        participant_id: Counter(
            INTERRUPTION_PREFIX + cause
            for sitting in own_sittings
            for cause in _list_interruption_causes(sitting)
        )
        for participant_id, own_sittings in sittings.items()
    }
    return (
        pd.DataFrame(counts.values(), index=list(counts)).fillna(0).astype(int).sort_index(axis=1)
    )


def _list_interruption_causes(sitting: Sitting) -> list[str]:
    """Return a cause for each interruption in `sitting`, and for each loss of the eye tracker."""
    causes = [interruption["cause"] for interruption in sitting.get("interruptions", ())]
    problems = (sitting.get("tracker") or {}).get("problems", ())
    return causes + ["tracker_lost" for text in problems if text.startswith(TRACKER_LOSS_PREFIX)]
