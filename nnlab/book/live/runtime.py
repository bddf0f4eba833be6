"""Fetch the browser's runtime, so that the site serves it itself.

    python -m nnlab.book.live.runtime

This needs Node.js and npm. npm and pip download from wherever they are set up to.
"""

import argparse
import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple


class Package(NamedTuple):
    """An npm package and the files taken from it, of which a page loads the first."""

    name: str
    version: str
    files: tuple[str, ...]

    @property
    def pin(self) -> str:
        return f"{self.name}@{self.version}"


PYODIDE = Package(
    "pyodide",
    "314.0.8",
    (
        "pyodide.mjs",
        "pyodide.asm.mjs",
        "pyodide.asm.wasm",
        "pyodide-lock.json",
        "python_stdlib.zip",
        "package.json",  # names the licence, which has no file here
    ),
)
RENDERERS = {
    "temml": Package("temml", "0.14.0", ("dist/temml.min.js", "LICENSE")),
    "viz": Package("@viz-js/viz", "3.31.0", ("dist/viz-global.js", "package.json")),
    "d3": Package("d3", "7.9.2", ("dist/d3.min.js", "LICENSE")),
    "plot": Package(
        "@observablehq/plot", "0.6.19", ("dist/plot.umd.min.js", "LICENSE")
    ),
}
# CodeMirror and all that it imports. A page loads these as they are, by an import map.
EDITOR = tuple(
    Package(name, version, (module, "LICENSE"))
    for name, version, module in [
        ("@codemirror/autocomplete", "6.20.4", "dist/index.js"),
        ("@codemirror/commands", "6.11.2", "dist/index.js"),
        ("@codemirror/lang-python", "6.2.1", "dist/index.js"),
        ("@codemirror/language", "6.13.1", "dist/index.js"),
        ("@codemirror/search", "6.7.2", "dist/index.js"),
        ("@codemirror/state", "6.7.6", "dist/index.js"),
        ("@codemirror/streamparser", "6.0.0", "dist/index.js"),
        ("@codemirror/view", "6.44.3", "dist/index.js"),
        ("@lezer/common", "1.5.7", "dist/index.js"),
        ("@lezer/highlight", "1.2.5", "dist/index.js"),
        ("@lezer/lr", "1.4.14", "dist/index.js"),
        ("@lezer/python", "1.1.21", "dist/index.js"),
        ("@marijn/find-cluster-break", "1.0.4", "src/index.js"),
        ("crelt", "1.0.7", "index.js"),
        ("style-mod", "4.1.5", "src/style-mod.js"),
        ("w3c-keyname", "2.2.8", "index.js"),
    ]
)
PACKAGES = (PYODIDE, *RENDERERS.values(), *EDITOR)
NUMPY, PYTHON, PLATFORM = "2.6.0rc1", "314", "pyemscripten_2026_0_wasm32"
WHEEL = f"numpy-{NUMPY}-cp{PYTHON}-cp{PYTHON}-{PLATFORM}.whl"

# Named after the pins, so that a change to them never meets stale files.
FINGERPRINT = hashlib.sha256(repr((PACKAGES, WHEEL)).encode()).hexdigest()[:8]
FOLDER = Path(__file__).parents[3] / ".cache" / "runtime" / FINGERPRINT
CDN = "https://cdn.jsdelivr.net"


def addresses(fetched: bool) -> dict[str, str]:
    """Where a page finds each part: beside its scripts, or else on the public CDN."""
    base = "runtime" if fetched else f"{CDN}/npm"
    found = {key: f"{base}/{p.pin}/{p.files[0]}" for key, p in RENDERERS.items()}
    if fetched:
        python = f"{base}/{PYODIDE.pin}/pyodide.mjs"
        return found | {"pyodide": python, "numpy": f"{base}/{WHEEL}"}
    # Pyodide's own distribution has a NumPy, which it finds by name.
    return found | {"pyodide": f"{CDN}/pyodide/v{PYODIDE.version}/full/pyodide.mjs"}


def import_map(fetched: bool, live: str) -> dict[str, dict[str, str]]:
    """Where the editor's modules are, for a page that has its scripts in `live`."""
    base = f"./{live}/runtime" if fetched else f"{CDN}/npm"
    return {"imports": {p.name: f"{base}/{p.pin}/{p.files[0]}" for p in EDITOR}}


def fetch(folder: Path) -> None:
    """Fill `folder`. It appears whole or not at all."""
    npm = shutil.which("npm")
    if npm is None:
        raise FileNotFoundError("npm is not installed; it comes with Node.js")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        downloads, partial = Path(name), Path(name, "partial")
        pins = [package.pin for package in PACKAGES]
        subprocess.run([npm, "pack", "--loglevel=error", *pins], cwd=name, check=True)
        for package in PACKAGES:
            unpack(package, downloads, partial / package.pin)
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        target = [f"--platform={PLATFORM}", f"--python-version={PYTHON}"]
        wheel = ["--only-binary=:all:", f"--dest={partial}", f"numpy=={NUMPY}"]
        subprocess.run([*pip, *target, *wheel], check=True)
        precompile(partial)
        partial.rename(folder)


def precompile(folder: Path) -> None:
    """Add bytecode. Pyodide needs a newer Node.js than npm does, so this may fail."""
    script = Path(__file__).with_name("precompile.mjs")
    files = folder / PYODIDE.pin / PYODIDE.files[0], folder / WHEEL
    if subprocess.run(["node", script, *files], capture_output=True).returncode:
        print("This Node.js cannot run Pyodide. Cells will work, but start slowly.")


def unpack(package: Package, downloads: Path, target: Path) -> None:
    stem = package.name.removeprefix("@").replace("/", "-")
    with tarfile.open(downloads / f"{stem}-{package.version}.tgz") as archive:
        for file in package.files:
            member = archive.getmember(f"package/{file}").replace(name=file)
            archive.extract(member, target, filter="data")


def main() -> None:
    argparse.ArgumentParser(
        "python -m nnlab.book.live.runtime",
        description="Fetch Pyodide, NumPy, the renderers and the editor.",
    ).parse_args()
    try:
        if not FOLDER.exists():
            fetch(FOLDER)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"The runtime was not fetched: {error}") from None
    print(f"The runtime is in {FOLDER}")


if __name__ == "__main__":
    main()
