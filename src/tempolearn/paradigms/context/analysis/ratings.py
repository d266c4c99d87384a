"""Blind sheets on which two raters code the typed answers, and the record of their ratings."""

import warnings
from collections.abc import Sequence
from dataclasses import replace as replace_fields
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from tempolearn.analysis.report.sentences import sentence
from tempolearn.analysis.sessions import find_first_sessions
from tempolearn.arguments import check_argument_types
from tempolearn.data.blind_codes import compute_blind_code
from tempolearn.data.files import compute_checksum
from tempolearn.data.integrity import find_damage
from tempolearn.data.study import Study
from tempolearn.data.tabular.reader import parse_table, read_table_sheet
from tempolearn.data.tabular.sheets import write_sheet
from tempolearn.data.tabular.workbooks import SHEET_SUFFIXES, read_any_sheet
from tempolearn.data.withdrawals import read_session_ids, read_withdrawals
from tempolearn.errors import UserError
from tempolearn.paradigms.context.analysis.rating_workbook import write_rating_workbook
from tempolearn.paradigms.context.analysis.statistics import compute_rater_agreement
from tempolearn.paradigms.context.tables import QUESTIONS
from tempolearn.schema import OPTIONAL, Column, Table, declare_flag, declare_level

RATERS = {"senior": "decides where the two differ", "second": "rates independently"}
RECORD_NAME = "ratings.csv"
RATINGS = Table(
    "ratings",
    "Whether typed answers show awareness of the pairs. A later row replaces an earlier one.",
    (
        Column("code", "text", "Stands for a participant."),
        declare_level("rater", "Who rated.", RATERS),
        declare_flag("aware", "The answers describe pairs.", nullable=True),
        Column("comment", "text", "The rater's remark.", nullable=True, optional=True),
        Column("file", "text", "The sheet that it came from.", nullable=True, optional=True),
    ),
    key=(),
)
RECORD = replace_fields(
    RATINGS,
    columns=(
        *RATINGS.columns,
        declare_flag(
            "sheet_aware", "The rating as imported, in case `aware` is edited here.", **OPTIONAL
        ),
        Column("sheet_time", "text", "When the sheet was saved, in UTC.", **OPTIONAL),
        Column("sheet_checksum", "text", "The start of the sheet's SHA-256.", **OPTIONAL),
    ),
)
RATING_INSTRUCTIONS = (
    "Each row holds one participant's answers about a stream of objects.",
    "Under 'aware', write yes if the answers say that particular objects followed one another, as "
    "pairs. They need not mention two contexts or name the objects. Otherwise write no.",
    "Rate on your own, without seeing the other rater's sheet or any scores.",
    "You may sort whole rows, add a comment, or leave a row for later. Leave 'code' and 'rater' "
    "as they are. Save as .xlsx, .ods or .csv.",
)


@check_argument_types
def export_ratings(study: Study | Path | str, pilot: bool = False, csv: bool = False) -> list[Path]:
    """Write a new sheet per rater, with the answers that this rater has not rated yet.

    Rows carry a code instead of the ID and are sorted by it. No earlier sheet is overwritten.

    Parameters
    ----------
    study
        A context study, or the path of its directory.
    pilot
        Use the pilot sessions instead.
    csv
        Write CSV files instead of workbooks.

    Returns
    -------
    list of Path
        The new sheets in the study's `ratings` directory; none for a rater who has finished.

    Raises
    ------
    UserError
        If the study has another paradigm, or no typed answers yet.
    """
    study = _open_context_study(study, pilot)
    participants = study.participants(allow_undecodable=True).query("exclude == 0")
    damage = find_damage(study, participants, tables_only=True)
    participant_ids = damage.filter_ids("awareness", participants["participant_id"])
    for item in damage.items:
        if item.effect != "none" and item.participant_id not in participant_ids:
            warnings.warn(f"{item}, so those answers are not on the sheets.", stacklevel=2)
    session = find_first_sessions(study.settings, ["awareness"])["awareness"]  # as in `analyze`
    answers = pivot_typed_answers(study.table("awareness", participant_ids, session=session))
    if answers.empty:
        raise UserError(f"Nobody in {study.root} has answered the awareness questions yet.")
    codes = compute_blind_codes(study).loc[answers.index]
    sheet = answers.assign(code=codes).sort_values("code")[["code", *QUESTIONS]].fillna("")
    rated, paths = _select_current_ratings(_read_record(study)), []
    for rater in RATERS:
        unrated = sheet[~sheet["code"].isin(rated.loc[rated["rater"] == rater, "code"])]
        if unrated.empty:
            continue
        unrated = unrated.assign(aware="", comment="", rater=rater)
        if study.source != "human":
            unrated["source"] = "simulated"
        paths.append(
            path := _find_unused_path(
                _get_ratings_directory(study), rater, ".csv" if csv else ".xlsx"
            )
        )
        if csv:
            write_sheet(unrated, path, bom=True)
        else:
            write_rating_workbook(unrated, path, "aware", RATING_INSTRUCTIONS)
    return paths


@check_argument_types
def import_ratings(
    study: Study | Path | str,
    sheets: Sequence[Path | str] = (),
    pilot: bool = False,
    replace: bool = False,
) -> pd.DataFrame:
    """Add filled-in sheets to the study's record of ratings.

    An empty cell changes nothing, and rows of withdrawn participants are skipped. A row that is
    older than the current rating is skipped even with `replace`.

    Parameters
    ----------
    study
        A context study, or the path of its directory.
    sheets
        The files to read. By default, those in the study's `ratings` directory.
    pilot
        Use the pilot sessions instead.
    replace
        Accept ratings that differ from earlier ones, which stay on record.

    Returns
    -------
    pandas.DataFrame
        By participant ID: rating_senior, rating_second, and aware, which is the senior rater's.
        `attrs["notes"]` lists the skipped older rows, and `attrs["summary"]` holds sentences with
        the number of ratings and the raters' agreement.

    Raises
    ------
    UserError
        If any sheet is unreadable, has an unknown code, or contradicts a rating. Nothing is then
        imported.
    """
    study = _open_context_study(study, pilot)
    paths = [Path(sheet) for sheet in sheets] or _find_sheets(_get_ratings_directory(study))
    session_ids = filter(None, (entry.session_id for entry in read_withdrawals(study.root)))
    withdrawn_codes = set(map(compute_blind_code, session_ids))
    known_codes = set(compute_blind_codes(study)) | withdrawn_codes
    new = pd.concat([_read_rated_rows(path, known_codes) for path in paths], ignore_index=True)
    if new.empty:
        names = ", ".join(map(str, paths))
        raise UserError(f"No row is rated in {names}. Write yes or no under 'aware', and save.")
    record, new = _read_record(study), new[~new["code"].isin(withdrawn_codes)]
    is_stale = _find_stale_rows(new, record)
    notes = [
        f"Skipped {location}: that rating was changed later. To change it back, edit and import "
        f"the sheet that changed it, or edit {_get_ratings_directory(study) / RECORD_NAME}."
        for location in new.loc[is_stale, "location"]
    ]
    new = new[~is_stale].sort_values("sheet_time", ascending=False, kind="stable")
    new = new.drop_duplicates(["code", "rater", "aware"])
    if len(conflicts := new[new.duplicated(["code", "rater"], keep=False)]):
        first, second = conflicts.sort_values(["code", "rater"], kind="stable").head(2).itertuples()
        raise UserError(
            f"The {first.rater} rater has both yes and no for {first.code}: see {first.location} "
            f"and {second.location}. Each rater needs their own sheet, with their name under "
            "'rater'."
        )
    before = _select_current_ratings(record)[["code", "rater", "aware"]]
    new = new.merge(before, how="left", on=["code", "rater"], suffixes=("", "_before"))
    new = new[new["aware"] != new["aware_before"]]
    if len(changed := new.dropna(subset="aware_before")) and not replace:
        raise UserError(
            f"{changed['location'].iloc[0]} differs from the rating imported earlier "
            f"({len(changed)} in all do). Nothing was imported. Add --replace if the new ratings "
            "are meant."
        )
    record = pd.concat([record, new[record.columns]]).astype({"aware": int})
    write_sheet(
        record.astype({"sheet_aware": int}), _get_ratings_directory(study) / RECORD_NAME, bom=True
    )
    ratings = read_ratings(study)
    ratings.attrs["notes"] = notes
    ratings.attrs["summary"] = _summarize_ratings(ratings)
    return ratings


def _summarize_ratings(ratings: pd.DataFrame) -> list[str]:
    senior, second = ratings["rating_senior"], ratings["rating_second"]
    return [
        f"Rated so far: {senior.count()} by the senior rater, {second.count()} by the second.",
        sentence(compute_rater_agreement(senior, second)).replace("*", ""),
    ]


def _find_stale_rows(rows: pd.DataFrame, record: pd.DataFrame) -> pd.Series:
    """Return whether each of `rows` differs from the current rating and predates it.

    A value that was already replaced once is new only in a later save of the sheet that gave the
    current rating. Any other sheet still has that value from before the correction.
    """
    histories = dict(iter(record.groupby(["code", "rater"])))
    is_stale = pd.Series(False, index=rows.index)
    for row in rows.itertuples():
        history = histories.get((row.code, row.rater))
        if history is None or (current := history.iloc[-1])["aware"] == row.aware:
            continue
        was_replaced = (history["sheet_aware"] == row.aware).any()
        is_edit_of_current_sheet = row.file == current["file"] and (
            row.aware != current["sheet_aware"]
        )
        is_stale[row.Index] = (
            row.sheet_time < current["sheet_time"]
            or (history["sheet_checksum"] == row.sheet_checksum).any()
            or (was_replaced and not is_edit_of_current_sheet)
        )
    return is_stale


def read_ratings(study: Study) -> pd.DataFrame:
    """Return each participant's rating_senior, rating_second, and `aware` (the senior rater's)."""
    current, codes = _select_current_ratings(_read_record(study)), compute_blind_codes(study)
    ratings = pd.DataFrame(
        {
            f"rating_{rater}": codes.map(
                current[current["rater"] == rater].set_index("code")["aware"]
            )
            for rater in RATERS
        },
        dtype=float,
    )
    return ratings.assign(aware=ratings["rating_senior"])


def pivot_typed_answers(awareness: pd.DataFrame) -> pd.DataFrame:
    """Return the awareness table as participants × questions."""
    wide = awareness.pivot(index="participant_id", columns="question", values="answer")
    return wide.reindex(columns=list(QUESTIONS)).astype("str")


def compute_blind_codes(study: Study) -> pd.Series:
    """Return each participant's code. It derives from the session, so it survives a `rename`."""
    session_ids = read_session_ids(study.root)  # Imported data has these too, but no records.
    listed_ids = sorted(study.participants(allow_undecodable=True)["participant_id"])
    codes = {n: compute_blind_code(key) for n in listed_ids if (key := session_ids.get(n))}
    return pd.Series(codes, dtype="str").rename_axis("participant_id")


def _open_context_study(study: Study | Path | str, pilot: bool) -> Study:
    study = Study.open(study, pilot)
    if study.paradigm != "context":
        raise UserError(f"{study.path} is a {study.paradigm} study, which has no typed answers.")
    return study


def _get_ratings_directory(study: Study) -> Path:
    return study.root / "ratings"


def _find_unused_path(directory: Path, rater: str, suffix: str) -> Path:
    number = 1
    while any(directory.glob(f"{rater}-{number}.*")):
        number += 1
    return directory / f"{rater}-{number}{suffix}"


def _find_sheets(directory: Path) -> list[Path]:
    paths = [
        path
        for path in sorted(directory.glob("*"))
        if path.suffix.lower() in SHEET_SUFFIXES
        and path.name != RECORD_NAME
        and not path.name.startswith(("~", "."))  # the lock files of an open spreadsheet
    ]
    if not paths:
        raise UserError(f"{directory} holds no sheets. Make them with `tempolearn ratings export`.")
    return paths


def _read_rated_rows(path: Path, known_codes: set[str]) -> pd.DataFrame:
    sheet = read_any_sheet(path, RATINGS)
    rows = parse_table([sheet], RATINGS)
    rows = rows.assign(
        code=rows["code"].str.upper(),
        file=path.name,
        sheet_aware=rows["aware"],
        sheet_time=_format_modification_time(path),
        sheet_checksum=compute_checksum(path)[:16],
        location=[f"{path}, row {row}" for row in sheet.rows],
    )
    if len(unknown_rows := rows[~rows["code"].isin(known_codes)]):
        location, code = unknown_rows[["location", "code"]].iloc[0]
        raise UserError(
            f"{location}: '{code[:40]}' is not a code of this study. Check that the sheet belongs "
            "to it (pilot sheets need --pilot), and that the code was not edited."
        )
    return rows.dropna(subset="aware")


def _read_record(study: Study) -> pd.DataFrame:
    path = _get_ratings_directory(study) / RECORD_NAME
    sheets = [read_table_sheet(path, RECORD)] if path.exists() else []
    record = parse_table(sheets, RECORD).dropna(subset="aware")
    # Rows of format 1, and rows added by hand, were written no later than the record was saved.
    record_time = _format_modification_time(path) if sheets else ""
    return record.fillna({"sheet_aware": record["aware"], "sheet_time": record_time})


def _format_modification_time(path: Path) -> str:
    """Return ISO 8601 text, which sorts by time and which spreadsheets do not convert."""
    return datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat(timespec="microseconds")


def _select_current_ratings(record: pd.DataFrame) -> pd.DataFrame:
    return record.drop_duplicates(["code", "rater"], keep="last")
