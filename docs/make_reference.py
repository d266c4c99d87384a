"""Write the pages that are made from the code's own declarations. `make docs` runs it."""

from pathlib import Path

from tempolearn.data.sidecars import format_data_dictionary
from tempolearn.design import default_settings
from tempolearn.design.station import Station
from tempolearn.design.toml_files import format_commented_toml

ROOT = Path(__file__).parents[1]
SETTINGS = """\
# Settings

| File | Contents | Created by |
| --- | --- | --- |
| `STUDY/study.toml` | the design, exclusion rules, analysis and networks | `tempolearn init` |
| `STUDY/instructions.toml` | every text that participants read | `tempolearn init` |
| `~/.tempolearn/station.toml` | a computer's screen, keys, sound, tracker | `tempolearn check` |

A setting that a file leaves out has the default shown below. An unknown name, a value out of range
or a design whose numbers clash is refused with the cause. Once the first real participant has
started, `run` refuses any change to the design, timing, sessions, groups, questionnaires, practice,
stimuli, texts or exclusion rules. Pilots always use the files as they are now.

In Python, give the changes by section:

```python
from tempolearn.data import Study

study = Study.create("short-runs", "context", seed=1, design={{"pairs": 400, "pairs_per_run": 10}})
print(study.settings.design.runs)
```

The listings below are made from the code by `make docs`.

## The context study

```toml
{context}```

## Whack-a-mole

```toml
{mole}```

## Imported sequences

```toml
{sequence}```

## The station file

```toml
{station}```
"""


def build_pages():
    studies = {
        name: format_commented_toml(default_settings(name, 1))
        for name in ("context", "mole", "sequence")
    }
    station = format_commented_toml(Station())
    return {
        ROOT / "docs" / "settings.md": SETTINGS.format(**studies, station=station),
        ROOT / "data" / "README.md": format_data_dictionary(),
        ROOT / "experiment" / "station.toml": station,
    }


if __name__ == "__main__":
    for path, text in build_pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
