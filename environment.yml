# For lab machines on Windows, macOS and Linux. In this folder:
#   conda env create -f environment.yml
#   conda activate tempolearn
name: tempolearn
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pytorch-cpu
  - pymc>=5.28,<6
  - statsmodels
  - numba
  - numpy<2.4  # as pip would choose, so that it does not replace this one
  - pandas>=3.0,<4
  - scipy
  - pillow<12
  - pip:
      - psychopy>=2026.2,<2027
      - .[all]
