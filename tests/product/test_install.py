"""What users install works outside the checkout, even beside folders named like ours."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.gateway import Server, environment
from tests.support.processes import ROOT

PAGE = "<title>Nile</title><article><p>" + "The Nile runs 6,650 km to the sea. " * 20 + "</article>"


def run(*command):
    subprocess.run(command, check=True, capture_output=True)


def wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_sluice_serves(source, tmp_path, web, monkeypatch):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    monkeypatch.chdir(ROOT)
    home, work = tmp_path / "venv", tmp_path / "work"
    run(sys.executable, "-m", "venv", "--without-pip", home)
    # The dependencies are borrowed from this environment, which needs no network. A path file's
    # folder has its own path files left unread, so the checkout does not come with them.
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(home)}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    target = wheel(tmp_path) if source == "wheel" else f"git+file://{ROOT}"
    pip = (home / "bin" / "python", "-m", "pip", "install", "--no-index", "--no-deps")
    run(*pip, "--no-build-isolation", "--ignore-installed", target)

    for name in ("service", "providers"):
        (work / name).mkdir(parents=True)
        (work / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    (work / "nile.html").write_text(PAGE)
    env = environment(web, route="local")
    assert str(ROOT) not in env["PYTHONPATH"].split(os.pathsep)
    server = Server(work, env, "--local", ".", "--workers", 2, program=home / "bin" / "sluice")
    try:
        assert "6,650 km" in server.context("How long is the Nile?", timeout=60).json()["context"]
        answer = server.post("/answer", json={"query": "How long is the Nile?"}).json()
        assert "6,650 km" in answer["answer"]
        assert [server.get(path).status_code for path in ("/", "/docs", "/tools")] == [200] * 3
    finally:
        server.kill()
