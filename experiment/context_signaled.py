"""The context study, with a white or black border that shows the context.

Run this file once for each participant. The first run makes the study directory, whose study.toml
and instructions.toml you can then edit. To run both conditions in balance, use `tempolearn init`.
"""

from pathlib import Path

from tempolearn.data import Study
from tempolearn.experiment import run_session

STUDY = Path(__file__).parents[1] / "data" / "context-signaled"
PILOT = False  # True gives a few minutes in a window, saved apart from the real data

if not STUDY.exists():
    Study.create(STUDY, "context", design={"conditions": ["signaled"]}, sample={"participants": 50})

run_session(STUDY, pilot=PILOT, windowed=PILOT)
