"""Serial, parallel and Lab Streaming Layer outputs for trigger codes."""

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from tempolearn.design.station import TriggerSettings
from tempolearn.errors import UserError
from tempolearn.extras import build_missing_extra_error

WRITE_TIMEOUT_S = 0.1


class DevicePort(ABC):
    """A `TriggerPort` that stores the error of a failed write. The drivers raise any exception."""

    holds_code = True

    def __init__(self, settings: TriggerSettings) -> None:
        self._settings = settings
        self._device: Any = None
        self._failure: str | None = None

    @abstractmethod
    def open(self) -> None:
        """Open the device, and set it to 0."""

    @abstractmethod
    def _write(self, code: int) -> None: ...

    def send(self, code: int) -> bool:
        if self._failure is None:
            try:
                self._write(code)
            except Exception as error:
                self._failure = str(error) or type(error).__name__
        return self._failure is None

    def get_failure(self) -> str | None:
        return self._failure

    def reconnect(self) -> bool:
        with suppress(Exception):
            self._release()
            self.open()
            self._failure = None
        return self._failure is None

    def close(self) -> None:
        if self.holds_code:
            self.send(0)
        self._release()

    def _release(self) -> None:
        """Drop the device. A parallel port and an outlet are closed by their destructors."""
        self._device = None


class SerialPort(DevicePort):
    def open(self) -> None:
        import serial

        self._device = serial.Serial(
            self._settings.serial_port,
            self._settings.baud_rate,
            write_timeout=WRITE_TIMEOUT_S,
            exclusive=True,
        )
        self._write(0)

    def _write(self, code: int) -> None:
        self._device.write(bytes((code,)))

    def _release(self) -> None:
        if self._device is not None:
            with suppress(OSError):
                self._device.close()
        super()._release()


class ParallelPort(DevicePort):
    def open(self) -> None:
        from psychopy import parallel

        if parallel.ParallelPort is None:
            raise OSError("no driver was found. Install InpOut (inpoutx64.dll)")
        self._device = parallel.ParallelPort(address=self._settings.parallel_address)
        self._write(0)

    def _write(self, code: int) -> None:
        self._device.setData(code)
        # On Windows, a write to an address without a port raises nothing.
        if (stored := self._device.readData() & 0xFF) != code:
            raise OSError(f"the data pins read {stored} after {code} was written")


class LslPort(DevicePort):
    """A marker stream. It has failed while no recorder is subscribed, since markers are lost."""

    holds_code = False
    NO_CONSUMER = "no recorder is subscribed to the stream"

    def open(self) -> None:
        import pylsl

        name = self._settings.lsl_name
        # With a constant source_id, a recorder reconnects to the stream of a resumed session.
        info = pylsl.StreamInfo(name, "Markers", 1, 0.0, "int32", f"tempolearn-{name}")
        self._device = pylsl.StreamOutlet(info)
        self.reconnect()

    def reconnect(self) -> bool:
        self._failure = None if self._device.have_consumers() else self.NO_CONSUMER
        return self._failure is None

    def _write(self, code: int) -> None:
        if not self._device.have_consumers():
            raise OSError(self.NO_CONSUMER)
        self._device.push_sample([code])


PORT_TYPES: dict[str, type[DevicePort]] = {
    "serial_port": SerialPort,
    "parallel_address": ParallelPort,
    "lsl_name": LslPort,
}


def open_trigger_port(settings: TriggerSettings) -> DevicePort:
    """Open the one output that `settings` names. Raise `UserError` if it cannot be opened."""
    ((name, value),) = settings.outputs.items()
    port = PORT_TYPES[name](settings)
    try:
        port.open()
    except ModuleNotFoundError as error:
        raise build_missing_extra_error(error) from error
    except Exception as error:
        raise UserError(
            f'[triggers] {name} = "{value}" cannot be opened: {str(error).rstrip(".")}. Connect '
            "the device and close other programs that use it, or correct the station file."
        ) from error
    return port
