"""Checking an exported dataset."""

import json
import os
import subprocess
from importlib.resources import files
from tempfile import TemporaryDirectory

from deno import find_deno_bin

# Shared by all calls, so that the validator is compiled once.
DENO_CACHE = TemporaryDirectory()


def list_validator_errors(dataset):
    """Run the official validator as its own command does, but with network access denied."""
    script = files("bids_validator_deno") / "bids-validator.js"
    permissions = ["--deny-net", "--allow-read", "--allow-env", "--allow-write", "--allow-sys"]
    result = subprocess.run(
        [find_deno_bin(), "run", *permissions, script, "--max-rows", "-1", "--json", dataset],
        env=os.environ | {"DENO_NO_UPDATE_CHECK": "1", "DENO_DIR": DENO_CACHE.name},
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    issues = json.loads(result.stdout)["issues"]["issues"]
    return [issue for issue in issues if issue["severity"] == "error"]


def read_all_text(dataset):
    paths = [
        path for path in dataset.rglob("*") if path.is_file() and path.parent.name != "stimuli"
    ]
    return "\n".join(f"{p.relative_to(dataset)}\n{p.read_text('utf-8')}" for p in paths)
