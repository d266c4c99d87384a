"""Simulating a power failure before each file system step of a command."""

import os
import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def record_crash_states(directory, output_directory, step_names):
    """Yield a list that gains a copy of `directory` before each call of the named `os` steps."""
    copies = []

    def copy_before(step):
        def run_step(*arguments, **options):
            copies.append(shutil.copytree(directory, output_directory / f"crash{len(copies)}"))
            return step(*arguments, **options)

        return run_step

    with pytest.MonkeyPatch.context() as patch:
        for name in step_names:
            patch.setattr(os, name, copy_before(getattr(os, name)))
        yield copies
