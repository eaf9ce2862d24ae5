"""Two gateways and two workers under Prometheus, through a worker's death and a restart of PostgreSQL."""

import hashlib
import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from edge_agent import Agent
from gateway_faults import with_fault
from gateway_receiver import Receiver
from gateway_server import DISTANCES, eventually, state
from pipesight import ApiError
from pipesight.v1.inspection_service_pb2 import GetInspectionRequest
from prometheus_server import MONITORING, Prometheus, get, samples
from shared_servers import PASSWORD

INSPECTIONS = 30
SUCCEEDED = 'pipesight_analyses_total{outcome="succeeded"}'


@pytest.fixture(scope="module")
def fleet(new_site, postgres, video):
    with new_site() as site:
        receiver = site.enter_context(Receiver())
        worker = ["worker", "--lease-seconds", 10, "--webhooks", receiver.config(site.folder)]
        servers = site.start(["gateway"], ["gateway"], worker, worker)  # Together, on an empty database.
        gateways, workers = servers[:2], servers[2:]
        token = gateways[0].token()
        clients = [gateway.client(token) for gateway in gateways]
        (site.folder / "edge").mkdir()
        no_camera = ("/dev/video99", "--server", gateways[0].address, "--node", "truck-1")
        agent = site.enter_context(Agent(site.folder / "edge", *no_camera, token=token))
        roles = ("gateway", "gateway", "worker", "worker", "edge")
        addresses = [*(server.metrics_address for server in servers), agent.metrics]
        targets = [(address, {"component": role}) for address, role in zip(addresses, roles, strict=True)]
        prometheus = site.enter_context(Prometheus(site.folder, "prometheus-host.yml", targets))
        prometheus.wait_until_ready()

        def submit(number, file=video):
            return (
                clients[number % 2].submit(file, request_id=f"survey-{number}", distance_table=DISTANCES).name
            )

        with ThreadPoolExecutor(4) as pool:
            names = list(pool.map(submit, range(6)))
            names.append(held := submit(6, with_fault(video, "stall", site.folder / "stall.mp4")))
            [doomed] = eventually(lambda: [one for one in workers if f"analysing {held}" in one.log])
            [survivor] = set(workers) - {doomed}
            survivor.end_fault("stall")
            scraped = SUCCEEDED.replace("}", f', instance="{doomed.metrics_address}"}}')
            eventually(lambda: prometheus.total(scraped) == doomed.log.count(' succeeded"'))
            names += pool.map(submit, range(7, 20))
            doomed.kill()

            postgres.stop()
            try:
                late = pool.map(submit, range(20, INSPECTIONS))
                with pytest.raises(ApiError) as outage:
                    gateways[1].call(token, "GetInspection", GetInspectionRequest(name=held))
                [database_up] = samples(gateways[0].metrics_address, "pipesight_database_up")
            finally:
                postgres.restart()
            names += late
        results = [clients[0].wait(name) for name in names]
        yield SimpleNamespace(**locals())


def test_each_inspection_finishes_exactly_once(fleet, embedded):
    site, once = fleet.site, Counter(fleet.names)
    assert len(once) == INSPECTIONS
    assert all(result.findings == embedded.findings for result in fleet.results)
    listed = [(one.name, one.run, state(one)) for one in fleet.clients[1].list()]
    assert sorted(listed) == sorted((name, 1, "SUCCEEDED") for name in once)
    assert site.rows("SELECT count(*) FROM results") == [(INSPECTIONS,)]
    eventually(lambda: all(map(fleet.receiver.event_ids, once)))
    assert {len(fleet.receiver.event_ids(name)) for name in once} == {1}

    def successes():
        return [line["message"].split()[0] for line in site.log() if line["message"].endswith(" succeeded")]

    eventually(lambda: len(successes()) >= INSPECTIONS)
    assert Counter(successes()) == once
    assert f"{fleet.held} succeeded" in fleet.survivor.log
    assert "handed over the jobs of a silent worker" in fleet.survivor.log


def test_the_restart_was_an_outage_that_gave_no_password_away(fleet):
    assert (fleet.outage.value.code.name, fleet.database_up.value) == ("UNAVAILABLE", 0)
    assert "the database is unavailable" in fleet.gateways[1].log
    assert not any(PASSWORD in server.log for server in fleet.servers)


def test_prometheus_counts_the_work_that_was_done(fleet):
    total, results = fleet.prometheus.total, fleet.results
    eventually(lambda: total(SUCCEEDED) >= INSPECTIONS)
    eventually(
        lambda: fleet.prometheus.query("sum(pipesight_queue_depth) == 0 and min(pipesight_workers) == 1")
    )
    assert total(SUCCEEDED) == total("pipesight_analyses_total") == INSPECTIONS
    seconds = [one.video.duration.ToTimedelta().total_seconds() for one in results]
    unseen = [length * (1 - one.coverage.seen_fraction) for length, one in zip(seconds, results, strict=True)]
    assert total("pipesight_video_seconds_total") == pytest.approx(sum(seconds))
    assert total("pipesight_unseen_seconds_total") == pytest.approx(sum(unseen))
    labels = Counter(finding.label for one in results for finding in one.findings)
    assert labels.total() == total("pipesight_findings_total") >= INSPECTIONS
    assert labels == {label: total(f'pipesight_findings_total{{label="{label}"}}') for label in labels}
    assert total("pipesight_jobs_handed_over_total") >= 1

    for gateway in fleet.gateways:
        assert gateway.post(fleet.token, "CancelInspection", {"name": "inspections/0"}).status == 404
        with pytest.raises(ApiError):
            gateway.client(fleet.token).cancel("inspections/0")
    eventually(lambda: total('pipesight_calls_total{method="CancelInspection", code="NOT_FOUND"}') == 4)
    assert total('pipesight_call_seconds_count{method="CancelInspection"}') == 4
    pages = "".join(get(one.metrics_address, "/metrics")[1] for one in (*fleet.gateways, fleet.survivor))
    assert not re.search(r"survey|default|[0-9a-f]{32}", pages)


def test_every_series_in_the_dashboard_and_the_alerts_exists(fleet):
    prometheus = fleet.prometheus
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    graphs = [one["expr"].replace("$__rate_interval", "5m") for panel in panels for one in panel["targets"]]
    groups = yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"]
    rules = [rule["expr"] for group in groups for rule in group["rules"]]
    selectors = set(re.findall(r"\bpipesight_\w+(?:\{.*?\})?|\bup\{.*?\}", " ".join(graphs + rules)))
    assert len(selectors) > 20
    eventually(lambda: prometheus.query("pipesight_node_last_contact_timestamp_seconds"))
    assert [one for one in selectors if not prometheus.query(f"last_over_time({one}[1h])")] == []
    on_gpus = "avg by (instance) (nv_gpu_utilization)"
    assert on_gpus in graphs
    assert not prometheus.query(on_gpus)
    for graph in set(graphs) - {on_gpus}:  # A scrape that times out hides its series until the next.
        eventually(partial(prometheus.query, graph))
    loaded = [rule["health"] for group in prometheus.api("rules")["groups"] for rule in group["rules"]]
    assert loaded == ["ok"] * len(rules)


def test_a_backup_restores_whole(fleet, new_site, postgres, video, embedded, tmp_path):
    """The steps of docs/operations.md, taken while an analysis is running."""
    site, client = fleet.site, fleet.clients[0]
    (fleet.survivor.folder / "stall").unlink()
    running = client.submit(with_fault(video, "stall", tmp_path / "stall.mp4"), distance_table=DISTANCES).name
    eventually(lambda: state(client.get(running)) == "RUNNING")
    with new_site() as restored:
        postgres.tool("pg_dump", "--format=custom", "--file", tmp_path / "dump", site.database_url)
        for found in site.objects.list().collect():
            restored.objects.put(found["path"], site.objects.get(found["path"]).bytes())
        options = ("--no-owner", "--single-transaction", "--dbname", restored.database_url)
        postgres.tool("pg_restore", *options, tmp_path / "dump")

        [server] = restored.start([None, "--lease-seconds", 2])
        server.end_fault("stall")
        again = server.client(fleet.token)
        frames = {
            one.key_frame: Path(embedded.folder, one.key_frame).read_bytes() for one in embedded.findings
        }

        def is_whole(result):
            return (
                again.get(result.name) == result
                and hashlib.sha256(again.read_file(result.name, "video")).hexdigest() == result.upload.sha256
                and frames == {path: again.read_file(result.name, path) for path in frames}
            )

        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(is_whole, fleet.results)) == [True] * INSPECTIONS
        assert again.wait(running).findings == embedded.findings
    client.delete(running)
