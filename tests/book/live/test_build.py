import base64
import io
import re
import subprocess
import sys
import zipfile

import pytest

from nnlab.book.live import runtime
from nnlab.book.live.hook import packed_nnlab
from nnlab.book.live.markup import prose, slow_note


def test_the_packed_package_is_repeatable_and_holds_its_data():
    packed = packed_nnlab()
    assert packed == packed_nnlab()
    names = zipfile.ZipFile(io.BytesIO(packed)).namelist()
    assert {"nnlab/book/cell.py", "nnlab/exercises/messages.toml"} <= set(names)
    assert not [name for name in names if name.endswith(".pyc") or "/site/" in name]


def test_a_failed_fetch_leaves_nothing(tmp_path, monkeypatch):
    def fail(command, **_):
        raise subprocess.CalledProcessError(1, command)

    monkeypatch.setattr(runtime.shutil, "which", lambda name: name)
    monkeypatch.setattr(runtime.subprocess, "run", fail)
    with pytest.raises(subprocess.CalledProcessError):
        runtime.fetch(tmp_path / "runtime")
    assert not list(tmp_path.iterdir())


def test_a_node_too_old_for_pyodide_is_named_and_stops_nothing(
    tmp_path, monkeypatch, capsys
):
    failure = subprocess.CompletedProcess("node", returncode=1)
    monkeypatch.setattr(runtime.subprocess, "run", lambda *_, **__: failure)
    runtime.precompile(tmp_path)
    assert "Node.js cannot run Pyodide" in capsys.readouterr().out


def test_a_missing_npm_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="npm is not installed"):
        runtime.fetch(tmp_path / "runtime")


def test_prose_stays_text():
    assert prose("a <b> `x < 1`") == "a &lt;b&gt; <code>x &lt; 1</code>"


def test_a_slow_cells_download_prints_what_the_cells_show(tmp_path):
    cells = ["x = 2  # 二", "print(x)", "x, x + 1", "[].append(x)", "(x +\n x)  # x"]
    data = re.search('base64,([^"]+)', slow_note(cells, "index.html", "zh"))[1]
    (tmp_path / "cells.py").write_bytes(base64.b64decode(data))
    printed = subprocess.check_output(
        [sys.executable, tmp_path / "cells.py"], text=True
    )
    assert printed == "2\n(2, 3)\n4\n"
