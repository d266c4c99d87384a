"""The whack-a-mole paper's networks after 40 rounds, as a script to copy and extend.

python modeling/mole_paper.py OUT [NETWORKS]
"""

import sys

from tempolearn.modeling import reproduce_mole


def main(out, models=48):
    # Leave out `only` for every part. `network={"noise": 0.7}` changes a setting.
    result = reproduce_mole(out, only="training", models=int(models))
    print(result.claims[["claim", "published", "estimate", "verdict"]].round(3).to_string())
    print(result.summary, result.report, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
