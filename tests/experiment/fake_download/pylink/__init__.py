"""The pylink that the download's child process imports in tests. It opens no socket.

The host's files are in the directory `FAKE_HOST_DIRECTORY`. A file named `fault` there selects a
fault.
"""

import ctypes
import os
import time
from pathlib import Path

HOST_DIRECTORY = Path(os.environ["FAKE_HOST_DIRECTORY"])
FAULT = (HOST_DIRECTORY / "fault").read_text() if (HOST_DIRECTORY / "fault").exists() else ""


class EyeLink:
    def __init__(self, address):
        (HOST_DIRECTORY / "pid").write_text(str(os.getpid()))
        if FAULT == "unreachable":
            raise RuntimeError(f"Could not connect to tracker at {address}")
        self.is_offline = self.is_file_closed = False

    def setOfflineMode(self):
        self.is_offline = True

    def closeDataFile(self):
        self.is_file_closed = self.is_offline

    def receiveDataFile(self, source, destination):
        assert self.is_file_closed
        assert destination.isascii()
        content = b"" if FAULT == "empty" else (HOST_DIRECTORY / source).read_bytes()
        with Path(destination).open("wb", buffering=0) as file:
            if FAULT == "slow":
                for byte in content[:20]:
                    file.write(bytes([byte]))
                    time.sleep(0.15)
                file.write(content[20:])
            else:
                file.write(content[:10] if FAULT in ("hang", "truncated", "error") else content)
        if FAULT == "hang":
            # Like pylink, a PyDLL function does not release the GIL.
            ctypes.PyDLL(None).sleep(60)
        if FAULT == "error":
            raise RuntimeError("Data transfer aborted")
        if FAULT == "video":
            Path("scene.avi").write_bytes(b"video")
        return len(content)

    def close(self):
        pass
