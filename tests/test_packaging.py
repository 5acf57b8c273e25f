import os
import shutil
import subprocess
import sys
import zipfile
from importlib.resources import files

import pytest

from tests.helpers import ROOT

FOLDERS = {
    "harness": "",
    "models": "models/",
    "baselines": "baselines/",
    "suites": "suites/",
    "studies": "studies/",
    "results/reference": "reference/",
}


def source_files():
    """Each file's place in the package."""
    return {
        prefix + path.relative_to(ROOT / folder).as_posix()
        for folder, prefix in FOLDERS.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and path.suffix != ".pyc" and "/." not in f"/{path.relative_to(ROOT).as_posix()}"
    }


def test_every_source_file_is_installed():
    """Fails after a file is added, until the package is installed again."""
    assert [name for name in source_files() if not (files("absa_bench") / name).is_file()] == []


@pytest.mark.slow
def test_the_wheel_is_whole_and_works_from_any_folder(tmp_path, tiny_bert):
    clone, site = tmp_path / "clone", tmp_path / "site"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", clone], check=True)
    shutil.rmtree(clone)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name.removeprefix("absa_bench/") for name in archive.namelist() if "dist-info" not in name}
    assert packed == source_files()

    subprocess.run([*pip, "install", "--no-deps", "--target", site, wheel], check=True)
    options = {"env": os.environ | {"PYTHONPATH": str(site)}, "capture_output": True, "text": True}
    where = subprocess.run([sys.executable, "-c", "import absa_bench; print(absa_bench)"], check=True, **options)
    assert str(site) in where.stdout
    shipped = subprocess.run([site / "bin/absa-bench", "table", "--results", "reference"], check=True, **options)
    assert "mambaforgcn" in shipped.stdout
    command = f"run --suite demo --models ghi --seeds 1 --limit 30 --encoders {tiny_bert.folder}"
    assert "ghi limit=30" in subprocess.run([site / "bin/absa-bench", *command.split()], check=True, **options).stdout
