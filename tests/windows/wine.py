"""A virtual desktop on which the command runs in Windows Python, under Wine."""

import os
import subprocess

from rig.desktop import TESTS_DIRECTORY, VirtualDesktop

# Wine passes on only the standard streams, so stdout carries the scenes and stderr the output.
# Scenes contain paths, and Linux cannot unpickle a WindowsPath.
LAUNCHER = """
import copyreg, os, pathlib, runpy, sys
copyreg.pickle(pathlib.WindowsPath, lambda path: (pathlib.PureWindowsPath, (str(path),)))
os.environ["SCENE_PIPE"] = str(os.dup(1))
os.dup2(2, 1)
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


def to_windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class WineDesktop(VirtualDesktop):
    def start_command(self, *arguments, module="tempolearn", env=None, pass_fds=()):
        output = self.home / f"output-{len(self.processes)}.txt"
        arguments = [to_windows_path(a) if isinstance(a, os.PathLike) else a for a in arguments]
        environment = (env or self.env) | {"PYTHONPATH": to_windows_path(TESTS_DIRECTORY)}
        # Under Wine, Python cannot start with a regular file as a standard stream.
        with output.open("wb") as file:
            writer = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=file)
        with writer.stdin:
            process = subprocess.Popen(
                ["wine", os.environ["WINDOWS_PYTHON"], "-c", LAUNCHER, module, *arguments],
                stdin=subprocess.PIPE,
                stdout=pass_fds[0] if pass_fds else writer.stdin,
                stderr=writer.stdin,
                env=environment,
            )
        process.stdin.close()
        process.read_output = lambda: output.read_text(encoding="cp1252")
        self.processes += [process, writer]
        return process
