"""CPU time to train one network on one core: the fused kernel, JAX and a stock torch loop.

    pip install jax optax
    python benchmarks/training.py [--sizes 50 150 512] [--repeats 7]

All three get the same weights and stream, and return every step's outputs and hidden state.
Compiling is left out. Runs alternate, and the table gives each one's best time.
"""

import argparse
import copy
import time

import numpy as np
import torch
import training_jax

from tempolearn.design import default_settings, make_schedule
from tempolearn.modeling import AutogradTrainer, ContextLearner, FusedTrainer, MoleLearner, Recipe
from tempolearn.paradigms.mole.design.rules import build_game_trials
from tempolearn.paradigms.mole.modeling.learner import build_lesson, group_by_game

STACK = 4  # JAX is also timed on this many networks at once, and its better time counts
COMPARED_STEPS = 260  # rounding errors grow with training


def context(units, rng):
    settings = default_settings("context", 1)
    settings = settings.changed(network={"hidden_units": units, "init_scope": "none"})
    learner = ContextLearner(settings.network, 11, rng)
    return (
        learner.network,
        Recipe(),
        learner.build_lesson(make_schedule(settings, 1).tables["learning"]),
    )


def mole(units, rng):
    settings = default_settings("mole", 1).changed(network={"hidden_units": units})
    tables = make_schedule(settings, 1).tables
    lesson = build_lesson(
        group_by_game(build_game_trials(tables["games"], tables["pairs"], 40, rng)), 1
    )
    return MoleLearner(settings.network, rng).network, Recipe("squared_error", "rmsprop"), lesson


def measure_cpu_times(network, recipe, lesson, repeats):
    """Each engine's best CPU time in ms, and how far the kernel and JAX are from stock torch."""
    engines = {
        "fused": lambda: FusedTrainer(copy.deepcopy(network), recipe).train(lesson).outputs,
        "jax": training_jax.prepare(network, recipe, lesson),
        "stacked": training_jax.prepare(network, recipe, lesson, STACK),
        "torch": lambda: AutogradTrainer(copy.deepcopy(network), recipe).train(lesson).outputs,
    }
    best, outputs = dict.fromkeys(engines, np.inf), {}
    for repeat in range(repeats):
        for name, run in engines.items():
            if repeat < 2 or name in ("fused", "jax"):
                start = time.process_time()
                outputs[name] = run()[:COMPARED_STEPS]
                best[name] = min(best[name], 1000 * (time.process_time() - start))
    best["stacked"] /= STACK
    return best, [abs(outputs[name] - outputs["torch"]).max() for name in ("fused", "jax")]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[50, 100, 150, 256, 512])
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    torch.set_num_threads(1)
    print(
        f"| training | units | stock torch | JAX | JAX, {STACK} at once | fused kernel "
        "| against JAX's best | kernel, JAX from torch |\n" + "| --- " * 8 + "|"
    )
    for label, task in (("context, one epoch", context), ("mole, 40 rounds", mole)):
        for units in options.sizes:
            ms, errors = measure_cpu_times(*task(units, np.random.default_rng(0)), options.repeats)
            times = " | ".join(f"{ms[n]:,.0f} ms" for n in ("torch", "jax", "stacked"))
            ratio = min(ms["jax"], ms["stacked"]) / ms["fused"]
            cells = (
                f"{times} | {ms['fused']:,.1f} ms | {ratio:.1f}× | {errors[0]:.0e}, {errors[1]:.0e}"
            )
            print(f"| {label} | {units} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
