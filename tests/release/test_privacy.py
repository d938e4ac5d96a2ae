import os
import subprocess
import sys

from tests.release.test_stored_formats import STORED


def test_a_scan_leaves_no_telemetry_identifier_or_anything_else_in_the_home_folder(tmp_path):
    (home := tmp_path / "home").mkdir()
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))}
    command = ["scan", STORED / "tone.avspot", STORED / "tones.flac", "-o", tmp_path / "found"]
    subprocess.run([sys.executable, "-m", "avspot", *command], env=inherited | {"HOME": str(home)}, check=True)
    assert list(home.rglob("*")) == []
