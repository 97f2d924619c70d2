"""Lets Selenium drive Firefox without geckodriver, which Debian lacks.

Firefox's own protocol, Marionette, has WebDriver's commands under other names."""

import json
import socket

COMMANDS = {
    "newSession": "WebDriver:NewSession",
    "get": "WebDriver:Navigate",
    "getCurrentUrl": "WebDriver:GetCurrentURL",
    "goBack": "WebDriver:Back",
    "refresh": "WebDriver:Refresh",
    "findElement": "WebDriver:FindElement",
    "findElements": "WebDriver:FindElements",
    "clickElement": "WebDriver:ElementClick",
    "getElementText": "WebDriver:GetElementText",
    "getElementRect": "WebDriver:GetElementRect",
    "getElementValueOfCssProperty": "WebDriver:GetElementCSSValue",
    "w3cExecuteScript": "WebDriver:ExecuteScript",
    "actions": "WebDriver:PerformActions",
    "screenshot": "WebDriver:TakeScreenshot",
}


class Marionette:
    """A command executor for selenium.webdriver.Remote."""

    def __init__(self, port):
        self.stream = socket.create_connection(("127.0.0.1", port), timeout=120).makefile("rwb")
        self._receive()

    def _receive(self):
        length = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, "Firefox has gone"
            length += byte
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, command, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._receive()
        assert not error, f"{command}: {error['error']}: {error['message']}"
        return result["value"] if isinstance(result, dict) and set(result) == {"value"} else result

    def execute(self, command, parameters):
        return {"value": self.send(COMMANDS[command], **parameters)}

    def script_in_window(self, body, *arguments):
        """Runs a script in Firefox's own window, outside the page."""
        self.send("Marionette:SetContext", value="chrome")
        try:
            return self.send("WebDriver:ExecuteScript", script=body, args=arguments)
        finally:
            self.send("Marionette:SetContext", value="content")
