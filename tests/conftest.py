"""Fixtures for what a reader's machine may lack. In CI, a lack is a failure."""

import importlib
import importlib.util
import os
from pathlib import Path

import pytest

from tests.book.live.reader import PATIENCE
from tests.book.site.books import ROOT, build, hosted

# Benchmarks are programs. Collecting one imports it, and with it PyTorch and JAX.
if not os.environ.get("NNLAB_REQUIRE_ALL"):
    collect_ignore = [
        path for path in ROOT.glob("tests/benchmarks/*.py") if path.name[:5] != "test_"
    ]


def unavailable(reason):
    """Skip the test, unless NNLAB_REQUIRE_ALL says that everything must run."""
    if os.environ.get("NNLAB_REQUIRE_ALL"):
        pytest.fail(f"{reason}, and NNLAB_REQUIRE_ALL is set")
    pytest.skip(reason)


def optional_import(name):
    if importlib.util.find_spec(name.partition(".")[0]) is None:
        unavailable(f"{name} is not installed")
    return importlib.import_module(name)


@pytest.fixture(scope="session")
def torch():
    return optional_import("torch")


@pytest.fixture(scope="session")
def built_site(tmp_path_factory):
    """The built book: the folder in NNLAB_SITE, or else a build of its own."""
    if folder := os.environ.get("NNLAB_SITE"):
        assert Path(folder, "index.html").exists(), f"NNLAB_SITE: no site in {folder}"
        return Path(folder).resolve()
    site = tmp_path_factory.mktemp("site")
    result = build(ROOT, site)
    assert result.returncode == 0, result.stdout
    return site


@pytest.fixture(scope="session")
def site_url(browser, built_site):
    """The built book's address, with a final slash: on loopback, under a sub-path."""
    with hosted(built_site) as url:
        yield url


@pytest.fixture(scope="session")
def browser():
    from nnlab.book.editions.pdf import installed_chromium  # slow to import

    sync_api = optional_import("playwright.sync_api")
    if not (chromium := installed_chromium()):
        unavailable("chromium is not installed")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, timeout=PATIENCE)


@pytest.fixture
def page(browser):
    """A tab with no history and nothing stored."""
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE)
        yield context.new_page()
