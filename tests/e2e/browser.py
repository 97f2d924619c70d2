"""A headless browser for the tests marked `viewers`: Chromium, or with DWELL_BROWSER=firefox,
Firefox. Selenium is imported late, so that the other tests can be collected without it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from marionette import Marionette

OFFLINE = ["--disable-quic", "--no-first-run", "--disable-background-networking",
           "--disable-component-update", "--disable-sync",
           "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
FIREFOX_PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}
PATIENCE_S = 30


class Browser:
    """One window. `driver` is Selenium's, for whatever is not here."""

    driver = None

    def open(self, place, fragment="", width=1280, height=800, dark=False):
        """Loads a local file or an address afresh, in a window of that size and colour scheme."""
        address = str(place) if "://" in str(place) else Path(place).resolve().as_uri()
        self.driver.get("about:blank")
        self.errors()
        self.emulate(width, height, "dark" if dark else "light")
        self.driver.get(address + (f"#{fragment}" if fragment else ""))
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
        return WebDriverWait(self.driver, PATIENCE_S, 0.02).until(lambda _: condition())


class Chromium(Browser):
    def __init__(self, profile):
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

    def emulate(self, width, height, scheme):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def errors(self):
        """The exceptions and failed loads that the page logged since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def close(self):
        self.driver.quit()


class Firefox(Browser):
    def __init__(self, profile):
        from selenium import webdriver

        program = shutil.which("firefox-esr") or shutil.which("firefox")
        assert program, "firefox-esr must be on PATH: ./dev release-check firefox"
        (profile / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n'
            for name, value in FIREFOX_PREFERENCES.items()))
        self.process = subprocess.Popen(
            [program, "--headless", "--marionette", "--remote-allow-system-access", "--no-remote",
             "--profile", profile], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            env=os.environ | {"HOME": str(profile), "MOZ_HEADLESS_WIDTH": "1600",
                              "MOZ_HEADLESS_HEIGHT": "1200"})
        try:
            port = profile / "MarionetteActivePort"
            self.marionette = Marionette(int(self.wait(lambda: port.exists() and port.read_text())))
            self.driver = webdriver.Remote(self.marionette, options=webdriver.FirefoxOptions())
        except BaseException:
            self.close()
            raise

    def emulate(self, width, height, scheme):
        self.marionette.script_in_window("""
            const [width, height, scheme] = arguments;
            const {style} = window.gBrowser.selectedBrowser;
            style.minWidth = style.maxWidth = `${width}px`;
            style.minHeight = style.maxHeight = `${height}px`;
            Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override",
                                      ["dark", "light"].indexOf(scheme));
            """, width, height, scheme)
        self.wait(lambda: self.script("return [innerWidth, innerHeight]") == [width, height])

    def errors(self):
        """The exceptions that pages logged since the last call."""
        return self.marionette.script_in_window("""
            const errors = Services.console.getMessageArray().filter((message) =>
                message instanceof Ci.nsIScriptError &&
                !(message.flags & (message.warningFlag | message.infoFlag)) &&
                /^(file|http):/.test(message.sourceName));
            Services.console.reset();
            return errors.map((error) => error.message);""")

    def close(self):
        self.process.terminate()
        self.process.wait()


def start(profile):
    name = os.environ.get("DWELL_BROWSER", "chromium")
    return {"chromium": Chromium, "firefox": Firefox}[name](profile)
