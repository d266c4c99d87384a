# The variables with which `wine "$WINDOWS_PYTHON"` runs. Source this file in the repository's root.
export WINEPREFIX="${WINEPREFIX:-$PWD/.wine}"
export WINDOWS_PYTHON_DIRECTORY="$WINEPREFIX/drive_c/python"
export WINDOWS_PYTHON='C:\python\python.exe'
export WINEPATH='C:\python;C:\python\Library\bin'
export WINEDEBUG=-all
# NumPy needs Microsoft's C runtime, which conda-forge supplies: Wine's lacks crealf.
export WINEDLLOVERRIDES="mscoree=;mshtml=;winedbg.exe=d;ucrtbase=n,b"
# The OpenMP runtime of torch otherwise calls GetNumaNodeProcessorMaskEx, which Wine 8 lacks.
export KMP_AFFINITY=disabled
