"""Workers that are given up for dead, and servers that start together or are set up wrongly."""

import signal
import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from free_ports import free_port
from gateway_faults import with_fault
from gateway_server import DISTANCES, PATIENCE, eventually, pipesight, state
from model_services.processes import health
from pipesight_services.errors import SettingsError
from pipesight_services.gateway.store.database import Database
from pipesight_services.gateway.store.in_bucket import Bucket
from pipesight_services.gateway.store.tables import metadata
from shared_servers import PASSWORD


def test_a_frozen_worker_that_wakes_changes_nothing(new_site, video, embedded, tmp_path):
    with new_site() as site:
        worker = ["worker", "--lease-seconds", 4]
        gateway, *workers = site.start(["gateway"], worker, worker)
        assert {health(one.log.split("health is on ")[1].split(",")[0]) for one in workers} == {"SERVING"}
        client = gateway.client(gateway.token())
        name = client.submit(
            with_fault(video, "freeze", tmp_path / "freeze.mp4"), distance_table=DISTANCES
        ).name
        # Each freezes with a finished analysis in hand, the second while the inspection is rightly its own.
        eventually(lambda: all((one.folder / "frozen").exists() for one in workers))
        [(held,)] = site.rows("SELECT attempt FROM inspections")
        first, second = sorted(workers, key=lambda one: f"attempt {held}" in one.log)

        first.end_fault("freeze")
        eventually(
            lambda: first.process.send_signal(signal.SIGCONT) or state(client.get(name)) == "SUCCEEDED"
        )
        result, files = client.get(name), site.keys(name)
        assert result.findings == embedded.findings
        [(won,)] = site.rows("SELECT attempt FROM results")
        assert won > held > 1

        second.process.send_signal(signal.SIGCONT)
        for one in workers:
            eventually(lambda one=one: "lost to another worker" in one.log)
        assert (client.get(name), site.keys(name)) == (result, files)
        assert {file.partition("/")[0] for file in files} == {"video", f"run-1-try-{won}"}
        assert client.read_file(name, result.findings[0].key_frame).startswith(b"\xff\xd8")
        assert [line["message"] for line in site.log()].count(f"{name} succeeded") == 1

        first.kill()  # The other must still be of use.
        assert client.analyze(video, distance_table=DISTANCES).findings == embedded.findings


def test_a_restarted_server_takes_up_its_own_jobs_without_waiting_for_their_lease(new_site, video, tmp_path):
    with new_site() as site:
        [server] = site.start([None, "--lease-seconds", 86400])
        made = pipesight("token", "create", "--database-url", site.database_url, cwd=tmp_path)
        client = server.client(made.stdout.strip())
        name = client.submit(
            with_fault(video, "stall", site.folder / "stall.mp4"), distance_table=DISTANCES
        ).name
        eventually(lambda: client.get(name).progress.fraction)
        server.kill()
        server.end_fault("stall")
        server.start()
        assert state(client.wait(name)) == "SUCCEEDED"
        eventually(lambda: not list(site.folder.glob("pipesight-copy-*")))
        assert not (tmp_path / "pipesight-data").exists()


def test_migrations_may_start_together(postgres):
    url = postgres.new_database()
    command = [sys.executable, "-m", "pipesight_cli", "serve", "migrate", "--database-url", url]
    assert [one.wait(PATIENCE) for one in [subprocess.Popen(command) for _ in range(4)]] == [0] * 4
    database = Database(url.replace("postgresql:", "postgres:"))
    with database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    database.close()


def test_a_bad_database_url_is_refused_without_its_password(postgres):
    url = postgres.new_database()
    causes = {
        url.replace(PASSWORD, f"{PASSWORD}-2"): "password authentication failed",
        url.replace(str(postgres.port), str(free_port())): "Connection refused",
        f"{url}-2": "does not exist",
        f"{url}?sslmode=require": "SSL",
        url.replace(PASSWORD, f"a@{PASSWORD}"): "%40",
        url.replace("postgresql", "mysql"): "must have the form",
        url.partition("@")[0]: "must have the form",
        url.partition("//")[2]: "must have the form",
    }
    for wrong, cause in causes.items():
        with pytest.raises(SettingsError, match=cause) as refusal:
            Database(wrong)
        assert PASSWORD not in str(refusal.getrepr(style="native", chain=True)).replace("PASSWORD", "")


def test_a_bad_bucket_is_refused_without_its_key(s3, monkeypatch):
    url, endpoint = s3.new_bucket(), s3.environment["AWS_ENDPOINT_URL"]
    cases = [
        (f"{url}-2", {}, "cannot be used"),
        (url, {"AWS_SECRET_ACCESS_KEY": f"{PASSWORD}-2"}, "SignatureDoesNotMatch"),
        (url, {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}"}, "cannot be used"),
        (url, {"AWS_ENDPOINT_URL": endpoint.replace("//", f"//a:{PASSWORD}@")}, "no user or password"),
        (url.replace("//", f"//a:{PASSWORD}@"), {}, "must have the form"),
        (f"{url}/../a", {}, "must have the form"),
    ]
    for wrong, variables, cause in cases:
        for name, value in (s3.environment | variables).items():
            monkeypatch.setenv(name, value)
        with pytest.raises(SettingsError, match=cause) as refusal:
            Bucket(wrong)
        assert PASSWORD not in str(refusal.value)
