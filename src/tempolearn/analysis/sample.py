"""Loading a study for analysis: its participants, their verdicts and their tables."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from tempolearn.analysis.covariates import read_covariates
from tempolearn.analysis.sessions import find_first_sessions, select_first_sessions
from tempolearn.data.export.privacy import redact_participants, redact_table
from tempolearn.data.inclusion import AWAITING_SESSION, verdicts
from tempolearn.data.integrity import DamageReport, apply_recorded_factors, find_damage
from tempolearn.data.participant_ids import resolve_ids
from tempolearn.data.provenance import SessionFingerprint, compute_fingerprints
from tempolearn.data.record import SessionRecord
from tempolearn.data.study import Study
from tempolearn.data.tables import get_participants_table
from tempolearn.data.unapplied_edits import check_participant_edits
from tempolearn.errors import UserError, format_suggestion
from tempolearn.schema import PUBLIC, Table

# The private data that a report can show on request, named as in `export`.
REPORT_CHOICES = ("answers", "notes", "initials", "stations", "added_columns")
DEMOGRAPHICS = ["age", "gender", "handedness"]
# The rules that no choice of performance limits affects.
FIXED_RULES = ("by_hand", "damaged", "unfinished", AWAITING_SESSION)


@dataclass(frozen=True)
class Sample:
    """A study as `analyze` reads it.

    `participants` holds participants.csv, the verdict and `included`, indexed by participant ID.
    `tables` also hold the trials of those excluded by a rule, which their pages show. Private data
    are removed on loading, so no output can contain them. Only `covariates` keeps private values.
    """

    study: Study
    participants: pd.DataFrame
    measures: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    """Each table's first session, without a `session` column."""
    records: dict[str, SessionRecord]
    fingerprints: dict[str, SessionFingerprint]
    """Of `all_tables` as they are stored. Like `records`, it omits those excluded by hand."""
    damage: DamageReport
    include: Collection[str]
    """The `REPORT_CHOICES` that the user requested."""
    all_tables: dict[str, pd.DataFrame]
    """Every session's rows, as `Study.table` returns them."""
    session_records: dict[int, dict[str, SessionRecord]]
    """By session number. `records` are those of session 1."""
    covariates: pd.DataFrame
    private_covariates: dict[str, str]
    """The covariates whose values no output may show, with the choice that would release each."""
    excluded_ids: list[str]
    """Those whom only this analysis excludes."""

    @property
    def table_sessions(self) -> dict[str, int]:
        """The number of the session that each of `tables` comes from."""
        return find_first_sessions(self.study.settings, self.tables)

    @property
    def delays(self) -> pd.DataFrame:
        """Participants × sessions: the hours since the previous session, where it is recorded."""
        hours = {
            number: {name: record.delay_hours for name, record in records.items()}
            for number, records in self.session_records.items()
        }
        return pd.DataFrame(hours, dtype=float)

    @property
    def finished_ids(self) -> pd.Index:
        """The IDs of those who would be included if there were no performance limits."""
        rows = self.participants
        return rows.index[rows["included"] | ~rows["rule"].isin(FIXED_RULES)]

    @property
    def reportable_ids(self) -> pd.Index:
        """The IDs of all but those excluded by hand, of whom a report gives only the ID."""
        return self.participants.index[self.participants["exclude"] == 0]

    @property
    def included(self) -> pd.DataFrame:
        """The rows of `participants` that enter the statistics."""
        return self.participants[self.participants["included"]]

    @property
    def simulated(self) -> bool:
        """Whether the responses are synthetic or come from networks."""
        return self.study.source != "human"

    @property
    def main_table_names(self) -> list[str]:
        """The names in `tables` that belong to a main task. Networks take only those tasks."""
        tasks = (task for task in self.study.definition.tasks if task.role == "main")
        names = {table.name for task in tasks for table in task.tables}
        return [name for name in self.tables if name in names]

    def get_included_trials(self, name: str) -> pd.DataFrame:
        """Return the rows of the included participants in table `name`."""
        table = self.tables[name]
        return table[table["participant_id"].isin(self.included.index)]

    def has_rows(self, name: str) -> bool:
        """Return whether task `name` has rows of those included, or of anyone if none is."""
        return not (
            self.get_included_trials(name) if len(self.included) else self.tables[name]
        ).empty

    def add_source_columns(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add `source`, `simulated` and, in a pilot, `pilot`, so that a copied table keeps them."""
        labels = {"source": self.study.source, "simulated": int(self.simulated)}
        labels |= {"pilot": 1} if self.study.pilot else {}
        return table.assign(**{name: value for name, value in labels.items() if name not in table})


def load_sample(
    study: Study,
    table_names: Sequence[str] = (),
    include: Collection[str] = (),
    exclude: Collection[str] = (),
) -> Sample:
    """Read a study and apply its inclusion rules, which in a pilot exclude no participant.

    `table_names` defaults to the tables of every task but practice.
    `include` names the `REPORT_CHOICES` to keep. Other private data are removed, as in `export`.
    `exclude` names participants to treat as excluded by hand.
    """
    include = [include] if isinstance(include, str) else list(include)
    for choice in include:
        if choice not in REPORT_CHOICES:
            raise UserError(
                f"include: a report cannot show '{choice}'. "
                f"{format_suggestion(choice, REPORT_CHOICES)}"
            )
    check_participant_edits(study.root, study.paradigm)
    stored_rows = study.participants()
    if stored_rows.empty:
        raise UserError(_describe_empty_study(study))
    typed_ids = [exclude] if isinstance(exclude, str) else exclude
    excluded_ids = sorted(resolve_ids(study.root, typed_ids, stored_rows["participant_id"]))
    is_named = stored_rows["participant_id"].isin(excluded_ids) & (stored_rows["exclude"] == 0)
    stored_rows.loc[is_named, ["exclude", "exclude_reason"]] = [1, "in this analysis only"]
    damage = find_damage(study)
    ids = stored_rows.loc[stored_rows["exclude"] == 0, "participant_id"]
    tasks = (task for task in study.definition.tasks if task.role != "practice")
    table_names = table_names or [table.name for task in tasks for table in task.tables]
    tables = {name: study.table(name, damage.filter_ids(name, ids)) for name in table_names}
    verdict_table = verdicts(study, tables, stored_rows, damage)
    verdict_table = verdict_table.set_index("participant_id").drop(columns="condition")
    stored_rows = apply_recorded_factors(study, stored_rows).set_index("participant_id")
    # Of the added columns, a report shows only those that are covariates.
    participants = redact_participants(
        stored_rows, study.paradigm, set(include) - {"added_columns"}
    )
    intact_ids = sorted(set(ids) - damage.invalid_ids)
    session_records = {
        number: study.read_records(intact_ids, number)
        for number in range(1, study.session_count + 1)
    }
    records = session_records[1]
    # `participants` has the capped ages, which are the ones that scores.csv may show.
    covariate_rows = stored_rows.assign(age=participants["age"]).loc[intact_ids]
    covariates = read_covariates(study, covariate_rows, damage)
    private_covariates = _find_private_covariates(study, covariates, stored_rows, include)
    verdict_columns = ["usable", "rule", "reason"]
    participants[verdict_columns] = verdict_table[verdict_columns]
    participants["included"] = (
        (participants["exclude"] == 0) & ~participants.index.isin(damage.invalid_ids)
        if study.pilot
        else participants["usable"]
    )
    participants = (
        participants.sort_index()
    )  # so that the order of participants.csv changes no draw
    measures = verdict_table.drop(columns=verdict_columns).loc[participants.index]
    is_excluded_by_hand = participants["exclude"] == 1
    if "notes" not in include:
        participants.loc[is_excluded_by_hand, "reason"] = "excluded by hand"
    participants.loc[~participants["included"], DEMOGRAPHICS] = None
    fingerprints = compute_fingerprints(study, tables, intact_ids if study.is_imported else records)
    tables = {
        # `session` is in no declaration, so the redaction drops it.
        name: redact_table(rows, study.tables[name], include).assign(**rows.filter(["session"]))
        for name, rows in tables.items()
    }
    damage = _redact_damage(damage, participants.index[is_excluded_by_hand], study.tables, include)
    return Sample(
        study=study,
        participants=participants,
        measures=measures,
        tables=select_first_sessions(study.settings, tables),
        records=records,
        fingerprints=fingerprints,
        damage=damage,
        include=include,
        all_tables=tables,
        session_records=session_records,
        covariates=covariates.reindex(participants.index),
        private_covariates=private_covariates,
        excluded_ids=excluded_ids,
    )


def _find_private_covariates(
    study: Study, covariates: pd.DataFrame, stored_rows: pd.DataFrame, include: Collection[str]
) -> dict[str, str]:
    """Return the privacy choice of each covariate that `include` does not release."""
    choices = {str(name).strip().lower(): "added_columns" for name in stored_rows}
    choices |= {c.name: c.privacy_choice for c in get_participants_table(study.paradigm).columns}
    choices = {name: choices.get(name, "answers") for name in covariates}
    return {name: choice for name, choice in choices.items() if choice not in (PUBLIC, *include)}


def _redact_damage(
    damage: DamageReport,
    excluded_ids: pd.Index,
    tables: Mapping[str, Table],
    include: Collection[str],
) -> DamageReport:
    """Drop the items of `excluded_ids`, and details that could quote a private cell."""
    private_table_names = {
        name
        for name, table in tables.items()
        if any(column.privacy_choice not in (PUBLIC, *include) for column in table.columns)
    }
    return DamageReport(
        tuple(
            replace(item, detail="") if item.table_name in private_table_names else item
            for item in damage.items
            if item.participant_id not in excluded_ids
        )
    )


def _describe_empty_study(study: Study) -> str:
    if study.pilot:
        return f"{study.path} has no pilot sessions. Run one with `tempolearn run --pilot`."
    if any((study.path / "pilot").glob("sub-*")):
        return f"{study.path} has only pilot sessions so far. Add --pilot to analyse them."
    return (
        f"{study.path} has no participants yet. Run one with `tempolearn run`, or make a "
        "synthetic cohort with `tempolearn simulate`."
    )
