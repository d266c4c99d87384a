#!/usr/bin/env bash
# Install Windows Python and the Windows wheels into a Wine prefix. It needs wine, micromamba and uv.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tests/windows/environment.sh

if [ ! -e "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" ]; then
    mkdir -p "$WINEPREFIX"
    xvfb-run -a sh -c 'wineboot --init && winecfg -v win10 && wineserver --wait'
    # Rust extensions need this library, which Wine 8 lacks.
    printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' \
        > "$WINEPREFIX/bcryptprimitives.def"
    x86_64-w64-mingw32-ld --shared -e 0 "$WINEPREFIX/bcryptprimitives.def" \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
fi

if [ ! -e "$WINDOWS_PYTHON_DIRECTORY/python.exe" ]; then
    micromamba create --yes --quiet --prefix "$WINDOWS_PYTHON_DIRECTORY" --platform win-64 \
        --channel conda-forge python=3.11
fi

install_wheels() {
    uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.11 \
        --target "$WINDOWS_PYTHON_DIRECTORY/Lib/site-packages" "$@"
}

install_wheels --reinstall-package tempolearn --reinstall-package serial-reaction-time \
    ".[dev]" experiment/serial_reaction_time
# Under Wine 8, Qt 6.8 aborts on startup, and Qt 6.12 needs Windows's icuuc.dll.
install_wheels pyqt6==6.4.2 pyqt6-qt6==6.4.3
cp tests/windows/sitecustomize.py "$WINDOWS_PYTHON_DIRECTORY/Lib/site-packages"
