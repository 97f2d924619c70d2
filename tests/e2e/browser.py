"""Headless Chromium for the tests marked `viewers`. A test file gets the fixture by

    from browser import browser  # noqa: F401
"""

import os
import shutil
from pathlib import Path

import pytest

OFFLINE = ["--disable-quic", "--no-first-run", "--disable-background-networking",
           "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
PATIENCE_S = 30


class Browser:
    """One window. `driver` is Selenium's, for whatever is not here."""

    def __init__(self, profile):
        # Imported late, so that the other tests can be collected without Selenium.
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service

        programs = [shutil.which(name) for name in ("chromium", "chromedriver")]
        assert all(programs), "chromium and chromedriver must be on PATH: ./dev setup --all"
        options = webdriver.ChromeOptions()
        options.binary_location = programs[0]
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in ["--headless", "--disable-gpu", "--disable-dev-shm-usage",
                     f"--user-data-dir={profile}", *OFFLINE, *as_root]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(service=Service(programs[1]), options=options)

    def open(self, path, fragment="", width=1280, height=800, dark=False):
        """Loads a local file afresh, in a window of that size and colour scheme."""
        self.driver.get("about:blank")
        self.errors()
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": "dark" if dark else "light"}]})
        self.driver.get(Path(path).resolve().as_uri() + (f"#{fragment}" if fragment else ""))
        return self

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def find_all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def script(self, body, *arguments):
        """Runs the body of a JavaScript function and gives what it returns."""
        return self.driver.execute_script(body, *arguments)

    def text(self, selector="html"):
        return self.find(selector).text

    def actions(self):
        """A chain of mouse and keyboard actions; end it with perform()."""
        from selenium.webdriver import ActionChains
        return ActionChains(self.driver, duration=0)

    def wait(self, condition):
        """Polls `condition()` until it gives something true, and returns that."""
        from selenium.webdriver.support.wait import WebDriverWait
        return WebDriverWait(self.driver, PATIENCE_S, 0.05).until(lambda _: condition())

    def errors(self):
        """The exceptions and failed loads that the page logged since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    window = Browser(tmp_path_factory.mktemp("chromium"))
    yield window
    window.driver.quit()
