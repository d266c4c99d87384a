import pytest
from scipy import stats
from typer.testing import CliRunner

from tempolearn.analysis import power
from tempolearn.analysis.power_simulation import estimate_rejection_rates
from tempolearn.cli import app
from tempolearn.data import Study
from tempolearn.design import default_settings
from tempolearn.errors import UserError
from tempolearn.synthetic import choose_effects

SHORT_SETTINGS = default_settings("context", 1).changed(design={"pairs": 40, "pairs_per_run": 5})


def test_power_matches_noncentral_t_and_null_rate_matches_alpha():
    effects = choose_effects("context", "none", {"direct": 0.57})
    table = estimate_rejection_rates(SHORT_SETTINGS, effects, [40], cohorts=150, seed=1, jobs=1)
    noncentrality = 0.07 / (0.57 * 0.43 / 16 / 20) ** 0.5
    expected = stats.nct.sf(stats.t.ppf(0.975, 19), 19, noncentrality)
    direct = table[table["test"] == "afc_direct"]
    assert direct["power"].mean() == pytest.approx(expected, abs=0.07)
    assert direct["mean_estimate"].mean() == pytest.approx(0.57, abs=0.005)
    null = table[table["test"].str.match("trend_|confidence_|afc_indirect|anova_anticipation")]
    assert null["power"].mean() == pytest.approx(0.05, abs=0.015)


def test_equivalence_power_depends_on_true_difference():
    def estimate_power(benefit):
        effects = choose_effects("context", "paper", {"signal_benefit": benefit})
        table = estimate_rejection_rates(
            SHORT_SETTINGS, effects, [12, 500], cohorts=5, seed=1, jobs=1
        )
        return table.loc[table["test"] == "equivalence", "power"].tolist()

    assert (estimate_power(0), estimate_power(0.1)) == ([0, 1], [0, 0])


def test_power_command_uses_given_effects(tmp_path, read_page_text):
    study = Study.create(tmp_path / "study", "mole", 1)
    options = ["--n", "8, 40", "--cohorts", "4", "--effect", "none", "--set", "Low=0.5"]
    result = CliRunner().invoke(app, ["power", str(study.path), *options])
    assert result.exit_code == 0, result.output
    assert ["sensitivity_low", "all", "1.00", "1.00"] in map(str.split, result.output.splitlines())
    directory = study.derivatives / "power"
    assert (directory / "figures/power.pdf").exists() and (directory / "power.csv").exists()
    assert "4 synthetic cohorts" in read_page_text(directory / "report.html")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": [1]}, "each from 4"),
        ({"sizes": [10**6]}, "to 2,000"),
        ({"cohorts": 0}, "number of cohorts"),
        ({"changes": {"careless": 0.1}}, "usable participants"),
    ],
)
def test_power_rejects_out_of_range_arguments(tmp_path, options, message):
    with pytest.raises(UserError, match=message):
        power(Study.create(tmp_path / "study", "mole", 1), **options)
