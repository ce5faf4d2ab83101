"""Fixtures for the tests and for the examples in the docs."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent


def require(*programs):
    """The path of the first of these programs that is installed. Without one, skip; but CI may skip nothing."""
    if path := next(filter(None, map(shutil.which, programs)), None):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {programs[0]} on PATH")


@pytest.fixture(scope="session")
def needs():
    return require


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = require("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@pytest.fixture
def browser_page(browser):
    page = browser.new_page()
    yield page
    page.close()


@pytest.fixture
def scratch_checkout(tmp_path, monkeypatch):
    """Work in a scratch folder that holds a copy of the worked examples."""
    shutil.copytree(ROOT / "derivations", tmp_path / "derivations")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _examples_leave_the_checkout_clean(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("scratch_checkout")
