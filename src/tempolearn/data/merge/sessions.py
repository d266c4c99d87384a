"""Joining two copies of one participant, of which either may have more trials or sessions."""

from dataclasses import replace

from tempolearn.data.file_integrity import format_canonical_table, read_with_lf_endings
from tempolearn.data.files import parse_general_name
from tempolearn.data.merge.copies import ParticipantCopy
from tempolearn.errors import UserError


class ConflictError(UserError):
    """Two study directories contradict each other, and only the user can decide between them."""


def join_copies(target: ParticipantCopy, source: ParticipantCopy) -> ParticipantCopy:
    """Return the longer version of every file, under the latest ID.

    The result equals `target` if `source` adds nothing.

    Raises
    ------
    ConflictError
        If the two contradict each other.
    UserError
        If a table that differs cannot be parsed.
    """
    named_copy = _select_latest_id(target, source)
    record_names = {source.get_record_name(key) for key in source.records}
    longer_files = {
        name: file
        for name, file in source.files.items()
        if name not in record_names
        and (name not in target.files or _is_extension(name, source, target))
    }
    files, records = target.files | longer_files, dict(target.records)
    extended_keys = {parse_general_name(name)[1] for name in longer_files}
    for key, record in source.records.items():
        source_progress, target_progress = (c.get_session_progress(key) for c in (source, target))
        is_extended = source_progress == target_progress and key in extended_keys
        if key not in records or source_progress > target_progress or is_extended:
            records[key], name = record, source.get_record_name(key)
            files[name] = source.files[name]
    records = {key: records[key] for key in sorted(records, key=lambda key: key or 0)}
    first_key = next(iter(records))
    records[first_key] = replace(records[first_key], id_changes=named_copy.first_record.id_changes)
    return replace(target, participant_id=named_copy.participant_id, records=records, files=files)


def _select_latest_id(target: ParticipantCopy, source: ParticipantCopy) -> ParticipantCopy:
    """Return the copy whose ID changes continue those of the other."""
    target_changes, source_changes = (
        [(change["old"], change["new"]) for change in copy.first_record.id_changes]
        for copy in (target, source)
    )
    for copy, changes, other_changes in (
        (source, source_changes, target_changes),
        (target, target_changes, source_changes),
    ):
        if len(changes) > len(other_changes) and changes[: len(other_changes)] == other_changes:
            return copy
    if target.participant_id == source.participant_id:
        return target
    raise ConflictError(
        f"{target.directory} and {source.directory} are one session under two IDs. Give both the "
        "same ID with `tempolearn rename`."
    )


def _is_extension(name: str, source: ParticipantCopy, target: ParticipantCopy) -> bool:
    """Return whether the file `name` of `source` has all the content of the target's, and more."""
    if source.files[name].checksum == target.files[name].checksum:
        return False
    source_content, target_content = (_read_content(name, copy) for copy in (source, target))
    if source_content == target_content:
        return False
    is_longer = len(source_content) > len(target_content)
    shorter, longer = (target, source) if is_longer else (source, target)
    file_name, key = parse_general_name(name)
    # A complete session's table can lose rows in an interrupted copy, but it cannot gain any.
    grew_after_completion = (
        file_name.startswith("beh/")
        and shorter.get_session_progress(key)[0]
        and not longer.get_session_progress(key)[0]
    )
    is_prefix = source_content.startswith(target_content) or target_content.startswith(
        source_content
    )
    if is_prefix and not grew_after_completion:
        return is_longer
    raise ConflictError(
        f"{target.files[name].path} and {source.files[name].path} hold different data for the "
        "same session. One was edited, or the session was run in both directories. Put the correct "
        "version in both, or move the wrong participant directory and its row out of its study."
    )


def _read_content(name: str, copy: ParticipantCopy) -> bytes:
    """Return a file's content in canonical form, without a line that a crash truncated."""
    path, (file_name, key) = copy.files[name].path, parse_general_name(name)
    if table := copy.find_table(name):
        is_complete, _ = copy.get_session_progress(key)
        return format_canonical_table(path, table, is_growing=not is_complete).encode()
    content = read_with_lf_endings(path)
    return content[: content.rfind(b"\n") + 1] if file_name == "log.txt" else content
