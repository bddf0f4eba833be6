"""Add bytecode to the fetched Python and NumPy. This runs in that Pyodide, under Node.

They come as source alone, and compiling it would be half of the wait at a first Run.
"""

import importlib
import importlib.util
import io
import py_compile
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

# Only what these import is compiled, since bytecode adds to the download.
USED = (
    "nnlab.book.live.worker",
    "nnlab.exercises",
    "nnlab.nn",
    "nnlab.train",
    "nnlab.viz",
    "numpy.random",
)
UNUSED_SUFFIXES = (".a", ".h", ".pyi")  # for C compilers and type checkers


def bytecode(source: bytes, filename: str) -> bytes:
    """A .pyc file that holds whatever date its source is given."""
    with tempfile.TemporaryDirectory() as folder:
        text, code = Path(folder, "a.py"), Path(folder, "a.pyc")
        text.write_bytes(source)
        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
        py_compile.compile(
            str(text), str(code), filename, doraise=True, invalidation_mode=unchecked
        )
        return code.read_bytes()


def add_bytecode(archive: Path, home: Path, place: Callable[[str], str]) -> None:
    """Python finds the files of `archive` in `home`, and their bytecode at `place`."""
    imported = {getattr(module, "__file__", "") for module in sys.modules.values()}
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(archive) as old,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            if "/tests/" in name or name.endswith(UNUSED_SUFFIXES):
                continue
            new.writestr(name, content := old.read(name))
            if name.endswith(".py") and (path := str(home / name)) in imported:
                new.writestr(place(name), bytecode(content, path))
    archive.write_bytes(packed.getvalue())


def main(runtime: str) -> None:
    for name in USED:
        importlib.import_module(name)
    (library,) = Path(runtime).glob("*/python_stdlib.zip")
    add_bytecode(library, Path(zipfile.__file__).parents[1], lambda name: f"{name}c")
    (wheel,) = Path(runtime).glob("*.whl")
    packages = Path(sys.modules["numpy"].__path__[0]).parent
    add_bytecode(wheel, packages, importlib.util.cache_from_source)
