"""`pipesight edge` as a real process."""

import http.client
import json
import os
import re
import subprocess
import sys
from contextlib import closing

from clips import frames_of
from gateway_server import PATIENCE, eventually, pipesight, short_survey
from pipesight_services.detector.detector import LocalDetector
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle


def picture_of_a_defect(tmp_path_factory):
    """The frame of a simulated survey that the starter detector is surest of."""
    bundle, pictures = Bundle.open(), frames_of(short_survey(tmp_path_factory))
    found = LocalDetector(bundle.detector, open_backend(bundle)).detect(pictures, bundle.detector.confidence)
    return max(zip(pictures, found, strict=True), key=lambda one: one[1].confidences.max(initial=0))[0]


def get(address, path, verb="GET", body=None, **headers):
    """The response, with its `content`."""
    with closing(http.client.HTTPConnection(address, timeout=PATIENCE)) as connection:
        connection.request(
            verb, path, body, {name.replace("_", "-"): value for name, value in headers.items()}
        )
        response = connection.getresponse()
        response.content = response.read()
        return response


def series(address):
    lines = get(address, "/metrics").content.decode().splitlines()
    return {
        name: float(value) for name, _, value in (line.rpartition(" ") for line in lines if line[0] != "#")
    }


class Agent:
    """It keeps its spool and its log when it is started again."""

    def __init__(self, folder, source, *options, token="", python=sys.executable):
        folder.mkdir(exist_ok=True)
        self.data, self._log, self._token = folder / "van", folder / "edge.log", token
        self._command = [python, "-m", "pipesight_cli", "edge", source, "--data-dir", self.data, *options]
        self._log.touch()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        earlier = len(self.log)
        command = list(map(str, [*self._command, "--page-port", 0, "--metrics-port", 0]))
        with self._log.open("a") as log:
            environment = os.environ | {"PIPESIGHT_TOKEN": self._token}
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        begun = re.compile(
            r"metrics on port (\d+).*page is http://(\S+).*(has started|It goes on)", re.DOTALL
        )
        try:
            eventually(lambda: begun.search(self.log[earlier:]) or self.process.poll() is not None)
            ready = begun.search(self.log[earlier:])
            assert ready, self.log
        except BaseException:
            self.kill()
            raise
        self.metrics, self.page = f"127.0.0.1:{ready[1]}", ready[2]
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def wait(self):
        return self.process.wait(PATIENCE)

    @property
    def log(self):
        return self._log.read_text()

    @property
    def spooled(self):
        return [path for path in (self.data / "spool").iterdir() if path.is_dir()]

    def status(self):
        return json.loads(get(self.page, "/status").content)

    def control(self, *arguments):
        return pipesight("edge", *arguments, "--data-dir", self.data)
