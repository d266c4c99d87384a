"""Installed in the Wine prefix only. pyserial's port listing needs a function that Wine 8 lacks."""

import sys
from types import SimpleNamespace

sys.modules["serial.tools.list_ports_windows"] = SimpleNamespace(comports=lambda *_, **__: [])
