"""Trigger ports for tests: one on the simulated screen, and a pseudo-terminal."""

import os
import threading
import time
import tty
from contextlib import contextmanager, suppress
from dataclasses import replace

from tempolearn.design.station import Station, TriggerSettings
from tempolearn.testing import SimulatedScreen


class RecordingPort:
    """Stores (time, code) for each write. It is unplugged from `outage[0]` to `outage[1]`."""

    holds_code = True

    def __init__(self, screen, outage=(0, 0)):
        self.screen, self.outage, self.writes, self.failure = screen, outage, [], None

    def send(self, code):
        if self.outage[0] <= self.screen.time < self.outage[1]:
            self.failure = "write failed"
        if not self.failure:
            self.writes.append((self.screen.time, code))
        return not self.failure

    def get_failure(self):
        return self.failure

    def reconnect(self):
        self.failure = None
        return self.send(0)


class TriggerScreen(SimulatedScreen):
    """A simulated screen whose station has the trigger port `port`."""

    def __init__(self, participant, outage=(0, 0), **options):
        super().__init__(participant, **options)
        self.port = RecordingPort(self, outage)

    def run(self, study, participant="1", **options):
        station = Station(triggers=TriggerSettings(serial_port="COM3"))
        return super().run(study, participant, station=station, **options)

    @contextmanager
    def _open_devices(self, request):
        with super()._open_devices(request) as devices:
            yield replace(devices, trigger_port=self.port)


class PseudoTerminal:
    """A serial port at `path`. `received` has (Unix time, code) for each byte written to it."""

    def __init__(self):
        self._reader, self._writer = os.openpty()
        tty.setraw(self._writer)
        self.path, self.received = os.ttyname(self._writer), []
        self._thread = threading.Thread(target=self._read_bytes, daemon=True)
        self._thread.start()

    def close(self):
        """Wait for the remaining bytes. Every other writer must have closed the port."""
        os.close(self._writer)
        self._thread.join(10)
        os.close(self._reader)

    def _read_bytes(self):
        with suppress(OSError):  # The last writer has closed the port.
            while data := os.read(self._reader, 64):
                now = time.time()
                self.received += [(now, code) for code in data]
