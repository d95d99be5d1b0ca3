"""Where Norn's folder cannot be written, as in a coding agent's sandbox."""

import os
import shutil
import subprocess

import pytest
from support import NORN

IS_ROOT = os.name == "posix" and os.geteuid() == 0
# File modes bind root only once it has given up this right.
BOUND_BY_MODES = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if IS_ROOT else []


@pytest.mark.skipif(os.name == "nt" or (IS_ROOT and not shutil.which("setpriv")), reason="needs file modes")
def test_reading_works_and_writing_points_to_the_tools(repo, home):
    def run(*arguments):
        command = [*BOUND_BY_MODES, *NORN, *arguments]
        done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    repo.remember("Refunds lock the row.", scope="private")
    subprocess.run(["chmod", "-R", "a-w", home / "norn"], check=True)
    assert "Refunds lock the row." in run("recall", "refunds")[1]
    status, said = run("remember", "Would be lost.")
    assert status == 1 and "MCP tools" in said
    assert "cannot be written from here" in run("doctor")[1]
    subprocess.run(["chmod", "-R", "u+w", home / "norn"], check=True)
    assert repo.texts() == ["Refunds lock the row."]
