"""Sample the equivalence model with PyMC, and store its inputs and posterior in equivalence.json.

PyMC compiles the model on every run, which would take the tests about 15 s.
"""

import json
from pathlib import Path

import arviz
import numpy as np
import nutpie
import pymc as pm

QUANTILE_COUNT = 1000

rng = np.random.default_rng(3)
first, second = rng.normal(0.62, 0.11, 60), rng.normal(0.6, 0.13, 12)
with pm.Model() as model:
    mean, sd = pm.Normal("mean", 0.5, 0.25, shape=2), pm.HalfNormal("sd", 0.25, shape=2)
    group = pm.Data("group", np.repeat([0, 1], [len(first), len(second)]))
    pm.Normal("accuracy", mean[group], sd[group], observed=np.r_[first, second])
trace = nutpie.sample(
    nutpie.compile_pymc_model(model), draws=10_000, chains=4, seed=1, progress_bar=False
)
differences = (trace.posterior["mean"].to_numpy() @ [1, -1]).ravel()
probabilities = (np.arange(QUANTILE_COUNT) + 0.5) / QUANTILE_COUNT
reference = {
    "first": first.tolist(),
    "second": second.tolist(),
    "mean": differences.mean(),
    "sd": differences.std(),
    "hdi_width": np.ptp(arviz.hdi(differences, 0.95)),
    "rope_mass": np.mean(abs(differences) <= 0.05),
    "quantiles": np.quantile(differences, probabilities).round(5).tolist(),
}
Path(__file__).with_name("equivalence.json").write_text(json.dumps(reference) + "\n")
