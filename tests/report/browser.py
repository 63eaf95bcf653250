"""Real headless browsers for the reports."""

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

    def __init__(self, page, engine):
        self.page, self.engine, self.problems, self._address = page, engine, [], "about:"
        page.on(
            "request",
            lambda request: (
                request.url.startswith((self._address, "about:", "data:"))
                or self.problems.append(request.url)
            ),
        )
        page.on("console", lambda message: self.problems.append(message.text))
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("dialog", lambda dialog: (self.problems.append(dialog.message), dialog.dismiss()))

    def visit(self, path, width=1280, color_scheme="light", address=""):
        self._address = path.as_uri()
        self.page.set_viewport_size({"width": width, "height": 800})
        self.page.emulate_media(media="screen", color_scheme=color_scheme)
        self.page.goto("about:blank")  # or a mere change of the fragment would not load the page anew
        self.page.goto(self._address + address)
        return self.page


@contextmanager
def browser_tab(engine="chromium"):
    """Keep it to one test module: Playwright holds this thread's event loop while it runs."""
    if engine == "firefox":
        program = shutil.which("firefox") or shutil.which("firefox-esr") or pytest.skip("needs Firefox")
    else:
        program = find_browser()
    with sync_playwright() as playwright:
        if engine == "firefox":  # this channel drives an ordinary Firefox, over WebDriver BiDi
            browser = playwright.firefox.launch(channel="moz-firefox", executable_path=program)
            page = browser.new_page()
        else:
            browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
            page = browser.new_page(offline=True, has_touch=True)
        yield Tab(page, engine)
        browser.close()


ROWS = """rows => rows.map(row => [...row.cells].map(
    cell => cell.dataset.v === undefined ? cell.textContent : Number(cell.dataset.v)))"""


def rows(page, table, which=""):
    return page.locator(f'[data-table="{table}"] tbody tr{which}').evaluate_all(ROWS)


def view(timeline):
    return int(timeline.get_attribute("data-start")), int(timeline.get_attribute("data-end"))


def length(timeline):
    start, end = view(timeline)
    return end - start
