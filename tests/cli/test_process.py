import os
import subprocess
import sys

import pytest

import convertkit
from tests.support.clouds import random_cloud


@pytest.mark.parametrize("arguments", [["help", "edits"], ["点.ply", "a.spz", "--verify"]])
def test_output_in_a_legacy_code_page(arguments, tmp_path):
    """As when output is redirected on Windows."""
    convertkit.write(random_cloud(), tmp_path / "点.ply")
    result = subprocess.run(
        [sys.executable, "-m", "convertkit", *arguments],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert result.returncode == 0, result.stderr
    assert "\\u" in result.stdout.decode("cp1252")
