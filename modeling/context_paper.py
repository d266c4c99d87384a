"""The context paper's sweep over init bounds, as a script to copy and extend.

python modeling/context_paper.py OUT [NETWORKS_PER_BOUND]
"""

import sys

from tempolearn.modeling import reproduce_context


def main(out, models=50):
    # Leave out `only` for the supplements too. `people="my-study"` adds the match to people.
    result = reproduce_context(out, only="sweep", models=int(models))
    columns = ["direct_a", "direct_b", "dependent", "sparse_index", "distributed_index"]
    print(result.models.groupby("init_bound")[columns].mean().round(2))
    print(result.summary, result.report, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
