"""Installing, with no network. The dependencies are lent by the environment that runs the tests."""

import ast
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zlib
from importlib.metadata import packages_distributions
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parents[1]
PACKAGES = ("feeds", "monitor", "quakeshade", "shaders")
OFFLINE = (
    "--quiet",
    "--no-index",
    "--no-deps",
    "--no-build-isolation",
    "--no-cache-dir",
    "--disable-pip-version-check",
)
NO_SOCKETS = """
import os, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print(event, arguments, file=sys.stderr, flush=True)
        os._exit(9)
sys.addaudithook(refuse)
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed: whatever .gitignore hides is missing from it, as from a clone."""
    folder = tmp_path_factory.mktemp("repository")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, folder / name)
    (folder / "docs").mkdir()
    for name in ("pyproject.toml", "README.md", "LICENSE", "docs/data.md", ".gitignore"):
        shutil.copy(ROOT / name, folder / name)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m all"):
        run("git", *command.split(), cwd=folder, env={"PATH": os.environ["PATH"]})
    run("git", "clean", "-fdx", cwd=folder, env={"PATH": os.environ["PATH"]})
    return folder


def install(wanted, home):
    """Gives the library of a new environment that has it."""
    venv.create(home, symlinks=True)
    library = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    # A folder named in a .pth file is searched, but its own .pth files, which lead to the checkout, are not read.
    (library / "lent.pth").write_text(sysconfig.get_path("purelib"))
    run(home / "bin/python", "-m", "pip", "install", *OFFLINE, "--ignore-installed", "--no-compile", wanted, cwd=home)
    return library


def contents(folder):
    files = (path for name in PACKAGES for path in (folder / name).rglob("*") if path.is_file())
    return {path.relative_to(folder): zlib.crc32(path.read_bytes()) for path in files}


def test_git_installs_every_file_and_the_command(repository, tmp_path):
    library = install(f"git+{repository.as_uri()}", tmp_path)
    assert contents(library) == contents(repository)
    assert list(library.glob("quakeshade-*/licenses/docs/data.md")), "the data has lost its credits"
    assert (
        "demo" in run(tmp_path / "bin/quakeshade", "--help", cwd=tmp_path, env=os.environ | {"PYTHONPATH": ""}).stdout
    )


def test_the_demo_runs_from_the_wheel_outside_the_checkout_with_no_network(repository, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, repository)
    library = install(*tmp_path.glob("quakeshade-*.whl"), home := tmp_path / "environment")
    assert contents(library) == contents(repository)
    assert sum(path.stat().st_size for path in (library / "monitor/data").iterdir()) < 35e6
    assert list(library.glob("quakeshade-*/licenses/docs/data.md")), "the data has lost its credits"

    (library / "no_sockets.py").write_text(NO_SOCKETS)
    (library / "no_sockets.pth").write_text("import no_sockets")
    done = run(home / "bin/quakeshade", "demo", "--size", "640x360", cwd=tmp_path, env=os.environ | {"PYTHONPATH": ""})
    assert str(tmp_path / "quakeshade-demo") in done.stderr
    pictures = [np.asarray(Image.open(tmp_path / line), int) for line in done.stdout.splitlines()]
    assert [picture.shape for picture in pictures] == [(360, 640, 3)] * 3
    assert np.abs(np.diff(pictures, axis=0)).mean(axis=(1, 2, 3)).min() > 0.5


def test_everything_imported_is_declared_and_pinned():
    def plain(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    declared = set(map(plain, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]))
    imported = set()
    for path in (path for name in PACKAGES for path in (ROOT / name).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                imported |= {name.partition(".")[0] for name in names}
    distributions = packages_distributions()
    needed = {plain(distributions[name][0]) for name in imported - sys.stdlib_module_names - set(PACKAGES)}
    assert needed - declared <= {"pydantic-core"}
    assert declared <= set(map(plain, (ROOT / "constraints.txt").read_text().split()))


@pytest.mark.parametrize(("user", "status"), [(0, 0), (1000, 1)])
def test_make_installs_what_the_system_lacks_or_prints_the_command(tmp_path, user, status):
    stand_ins = {
        "id": f"echo {user}",
        "sudo": "exit 1",
        "dpkg-query": 'case "$*" in *xvfb|*libegl1) exit 1;; *) echo installed;; esac',
        "apt-get": 'echo apt-get "$@" >&2',
    }
    for name, script in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(["make", "system-test"], cwd=ROOT, env=environment, capture_output=True, text=True)
    assert bool(done.returncode) == status
    assert re.search(r"apt-get install -y .*--no-install-recommends libegl1 xvfb\n", done.stderr)
