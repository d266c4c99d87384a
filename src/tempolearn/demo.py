"""The whole pipeline for the built-in paradigms, on simulated participants and their networks."""

from itertools import count
from pathlib import Path

from tempolearn.analysis.pipeline import Analysis, analyze
from tempolearn.data.study import Study
from tempolearn.directories import require_new_directory
from tempolearn.modeling.matched import model_study
from tempolearn.paradigm import BUILT_IN_PARADIGMS, get_paradigm
from tempolearn.synthetic.simulation import simulate

DEFAULT_DIRECTORY = Path("data", "demo")
SEED = 1


def run_demo(out: Path | str | None = None, n: int | None = None) -> list[Analysis]:
    """Create, simulate, model and analyse a study of each built-in paradigm that has a simulator.

    `n` defaults to each paradigm's sample size. `out` defaults to `data/demo`, or to `data/demo-2`
    if that exists, and so on.
    """
    output_directory = Path(out) if out else _find_unused_path(DEFAULT_DIRECTORY)
    require_new_directory(output_directory)
    analyses = []
    for paradigm in map(get_paradigm, BUILT_IN_PARADIGMS):
        if paradigm.simulator is None:
            continue
        directory = output_directory / paradigm.name
        study = Study.create(directory / "study", paradigm.name, SEED, **paradigm.quick_settings)
        cohort = simulate(study, n or study.settings.sample.participants, directory / "simulated")
        networks = model_study(cohort, directory / "networks")
        analyses.append(analyze(cohort, networks=networks))
    return analyses


def _find_unused_path(path: Path) -> Path:
    candidates = (path.with_name(f"{path.name}-{k}") if k > 1 else path for k in count(1))
    return next(candidate for candidate in candidates if not candidate.exists())
