"""Writing small sources, and importing them as `sequence` studies."""

from tempolearn.data import import_study

COLUMNS = {"participant_id": "id", "stimulus": "stim", "response_time": "rt"}


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


def import_files(root, contents, columns=(), top=(), **options):
    """Import `contents`, a file's text or texts by name. A column mapped to None is not mapped."""
    contents = contents if isinstance(contents, dict) else {"data.csv": contents}
    columns = {name: header for name, header in (COLUMNS | dict(columns)).items() if header}
    table = {"files": "**/*", "columns": columns} | options
    mapping = {"paradigm": "sequence", "tables": {"stream": table}} | dict(top)
    return import_study(write_files(root / "source", contents), root / "study", mapping)


def read_columns(result, *names):
    trials = result.study.table("stream").astype(object)
    columns = [trials[name].where(trials[name].notna(), None).tolist() for name in names]
    return columns if len(names) > 1 else columns[0]
