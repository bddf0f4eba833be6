"""Copy, build and serve books, for the tests and the benchmark."""

import gzip
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).parents[3]
NOTEBOOK_PAGES = sorted([*ROOT.glob("docs/chapters/*.md"), *ROOT.glob("docs/primer.*")])
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
SUB_PATH = "/some/book/"


def copy_project(to, *folders):
    for folder in folders:
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / folder, to / folder, ignore=ignore)
    shutil.copy(ROOT / "mkdocs.yml", to)


def mkdocs(project, *arguments, **variables):
    """Arguments for subprocess. `python -m` imports the project's own nnlab."""
    ours = ("NNLAB_PAGES", "NNLAB_SITE_URL", "NNLAB_SOLUTIONS")
    inherited = {name: value for name, value in os.environ.items() if name not in ours}
    if project != ROOT:  # `serve` and jieba leave files behind
        inherited["TMPDIR"] = str(project.parent)
    return {
        "args": [sys.executable, "-m", "mkdocs", *map(str, arguments)],
        "cwd": project,
        "env": {**inherited, "PYTHONIOENCODING": "utf-8", **variables},
        "stderr": subprocess.STDOUT,
    }


def build(project, site, **variables):
    command = mkdocs(project, "build", "-d", site, **variables)
    return subprocess.run(**command, stdout=subprocess.PIPE, encoding="utf-8")


def gzipped_sizes(site):
    pages = site.rglob("*.html")
    return {p.relative_to(site): len(gzip.compress(p.read_bytes())) for p in pages}


class Host(SimpleHTTPRequestHandler):
    """Like a static host: the site is under SUB_PATH, and 404.html is the rest."""

    def translate_path(self, path):
        inside = path.startswith(SUB_PATH)
        return super().translate_path(path.removeprefix(SUB_PATH) if inside else "none")

    def send_error(self, code, *_):
        self.send_response(code)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(Path(self.directory, "404.html").read_bytes())

    def log_message(self, *_):
        pass


@contextmanager
def hosted(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Host, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        finally:
            server.shutdown()


class Serve:
    """`mkdocs serve` on a project, for the length of a `with` block."""

    def __init__(self, project, **variables):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.log_file = project / "serve.log"
        command = mkdocs(project, "serve", "-a", f"127.0.0.1:{self.port}", **variables)
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen(**command, stdout=log)

    def __enter__(self):
        try:
            self.wait(lambda: "Serving on" in self.log(), seconds=1200)
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    def log(self):
        return self.log_file.read_text(encoding="utf-8", errors="replace")

    def get(self, path):
        """The page, or nothing while a build holds the answer back."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=10)
        with suppress(TimeoutError), closing(connection):
            connection.request("GET", path)
            return connection.getresponse().read().decode()
        return ""

    def wait(self, condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            assert self.process.poll() is None, self.log()
            assert time.monotonic() < deadline, self.log()
            time.sleep(0.05)

    def write(self, file, text):
        """Save a file, wait for the build to end, and return what it logged."""
        start = len(self.log())
        file.write_text(text, encoding="utf-8")
        ends = ("Reloading browsers", "An error happened")
        self.wait(lambda: any(end in self.log()[start:] for end in ends))
        return self.log()[start:]
