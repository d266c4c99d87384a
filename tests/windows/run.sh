#!/usr/bin/env bash
# Test the Windows build under Wine, after setup.sh. Arguments go to pytest, to select tests.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tests/windows/environment.sh
export OMP_NUM_THREADS=1

# Under Wine, Python cannot start with a regular file as a standard stream, so each is a pipe.
run_windows_python() {
    : | xvfb-run -a wine "$WINDOWS_PYTHON" "$@" 2>&1 | cat
}

# Every part runs, whether or not an earlier one failed.
exit_code=0
.venv/bin/pytest -q tests/windows/pilots.py || exit_code=1
wineserver --wait
run_windows_python -m pytest -q -m "not window" "$@" || exit_code=1
rm -rf "$WINEPREFIX/drive_c/demo"
run_windows_python -m tempolearn demo --out 'C:\demo' || exit_code=1
exit $exit_code
