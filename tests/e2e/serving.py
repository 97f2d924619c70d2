"""Runs `dwell view --serve` on loopback."""

import contextlib
import http.client
import json
import re
import urllib.parse

import harness


class Server:
    def __init__(self, address):
        self.address = address
        found = re.fullmatch(r"http://127\.0\.0\.1:(\d+)(/[0-9a-f]{32}/)", address)
        self.port, self.prefix = int(found[1]), found[2]

    def request(self, path, method="GET", **headers):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def get(self, resource, **parameters):
        query = urllib.parse.urlencode({name.rstrip("_"): value
                                        for name, value in parameters.items()})
        status, body = self.request(f"{self.prefix}{resource}?{query}")
        assert status == 200, body
        return json.loads(body)


@contextlib.contextmanager
def serving(*arguments):
    with harness.start(harness.DWELL, "view", "--serve", *arguments) as process:
        try:
            yield Server(process.stdout.readline().strip())
            assert process.poll() is None
        finally:
            process.kill()
