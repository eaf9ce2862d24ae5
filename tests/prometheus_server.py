"""A real Prometheus, on the shipped configuration with its targets replaced."""

import http.client
import json
import shutil
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlencode

import yaml
from prometheus_client.parser import text_string_to_metric_families

from gateway_server import PATIENCE
from model_services.processes import Process

MONITORING = Path(__file__).parents[1] / "deploy" / "monitoring"


def program(name):
    assert shutil.which(name), f"these tests need {name}, from Debian's package prometheus"
    return shutil.which(name)


def get(address, path):
    with closing(http.client.HTTPConnection(address, timeout=PATIENCE)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def samples(address, name, **labels):
    """One process's own, with no Prometheus between."""
    families = text_string_to_metric_families(get(address, "/metrics")[1])
    every = (sample for family in families for sample in family.samples)
    return [one for one in every if one.name == name and labels.items() <= one.labels.items()]


class Prometheus(Process):
    def __init__(self, folder, configuration, targets):
        """Each target is an address and its labels."""
        super().__init__(folder / "prometheus.log")
        self._folder = folder
        settings = yaml.safe_load((MONITORING / configuration).read_text())
        settings["global"] = {"scrape_interval": "2s", "evaluation_interval": "5s"}
        [job] = settings["scrape_configs"]
        job.pop("kubernetes_sd_configs", None)
        job["static_configs"] = [{"targets": [address], "labels": labels} for address, labels in targets]
        (folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
        shutil.copy(MONITORING / "alerts.yml", folder)

    def command(self):
        return [
            program("prometheus"),
            f"--config.file={self._folder / 'prometheus.yml'}",
            f"--storage.tsdb.path={self._folder / 'series'}",
            f"--web.listen-address={self.address}",
        ]

    def environment(self):
        return {}

    def is_ready(self):
        with suppress(OSError):
            return get(self.address, "/-/ready")[0] == 200

    def api(self, path, **query):
        answer = json.loads(get(self.address, f"/api/v1/{path}?{urlencode(query)}")[1])
        assert answer["status"] == "success", answer
        return answer["data"]

    def query(self, expression):
        return self.api("query", query=expression)["result"]

    def total(self, series):
        """Of a counter over all processes, dead ones too."""
        found = self.query(f"sum(max_over_time({series}[1h]))")
        return float(found[0]["value"][1]) if found else None
