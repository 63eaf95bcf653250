"""A real headless browser for the reports."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

VARIABLE = "ASCEND_VIEWER_BROWSER"
_COMMANDS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "msedge",
)
_MAC_APPS = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS_PROGRAMS = ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def find_browser():
    if chosen := os.environ.get(VARIABLE):
        return shutil.which(chosen) or pytest.fail(f"{VARIABLE} is {chosen}, which is not a program")
    roots = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
    places = [
        *_COMMANDS,
        *(f"/Applications/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS),
        *(str(Path(root, program)) for root in roots for program in _WINDOWS_PROGRAMS),
    ]
    if found := next(filter(None, map(shutil.which, places)), None):
        return found
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"needs Chromium, Chrome or Edge: install one, or set {VARIABLE} to its path")


class Tab:
    """Notes every request, console message, script error and dialog in `problems`."""

    def __init__(self, page):
        self.page, self.problems, self._address = page, [], None
        page.on("request", lambda request: request.url == self._address or self.problems.append(request.url))
        page.on("console", lambda message: self.problems.append(message.text))
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("dialog", lambda dialog: (self.problems.append(dialog.message), dialog.dismiss()))

    def visit(self, path, width=1280, color_scheme="light"):
        self._address = path.as_uri()
        self.page.set_viewport_size({"width": width, "height": 800})
        self.page.emulate_media(media="screen", color_scheme=color_scheme)
        self.page.goto(self._address)
        return self.page


@contextmanager
def browser_tab():
    """Keep it to one test module: Playwright holds this thread's event loop while it runs."""
    program = find_browser()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        yield Tab(browser.new_page(offline=True))
        browser.close()
