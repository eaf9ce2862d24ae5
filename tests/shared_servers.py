"""A real PostgreSQL and a real S3 server (SeaweedFS), on 127.0.0.1."""

import http.client
import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import tempfile
import uuid
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psycopg
from obstore.exceptions import BaseError
from obstore.store import S3Store

from conda_programs import conda_bin
from free_ports import free_port
from gateway_server import PATIENCE, Server
from model_services.processes import Process

PASSWORD = "never-in-a-log"


class Postgres(Process):
    def __init__(self, folder):
        super().__init__(folder / "postgres.log")
        self._bin = conda_bin("postgresql")
        # It refuses to run as root, and no other user can enter pytest's folders.
        self._home = Path(tempfile.mkdtemp(prefix="pipesight-postgres-"))
        self._as_user = []
        if os.geteuid() == 0:
            shutil.chown(self._home, "nobody")
            self._as_user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
            if not all(folder.stat().st_mode & stat.S_IXOTH for folder in self._bin.parents):
                self._bin = shutil.copytree(self._bin.parent, self._home / "program", symlinks=True) / "bin"
        (self._home / "password").write_text(PASSWORD)
        setup = ["-D", self._home / "data", "-U", "pipesight", "-E", "UTF8", "--locale=C", "--no-sync"]
        login = ["--auth=scram-sha-256", "--pwfile", self._home / "password"]
        subprocess.run(
            [*self._as_user, self._bin / "initdb", *setup, *login],
            check=True,
            cwd=self._home,
            stdout=subprocess.DEVNULL,
        )

    def __enter__(self):
        self.start().wait_until_ready()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._home)

    def command(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [*self._as_user, self._bin / "postgres", "-D", self._home / "data", *address]

    def environment(self):
        return {"PATH": os.environ["PATH"]}

    def is_ready(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self._url("postgres")):
            return True

    def stop(self):
        """As a crash does: every connection breaks, and the next start replays the log."""
        if self.is_running():
            self._child.send_signal(signal.SIGQUIT)
            self.exit_status()

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def tool(self, name, *arguments):
        subprocess.run([self._bin / name, *arguments], check=True, timeout=PATIENCE)

    def _url(self, database):
        return f"postgresql://pipesight:{PASSWORD}@{self.address}/{database}"


class S3:
    """It checks signatures, and `environment` holds the variables that reach it."""

    def __init__(self, folder):
        self._weed = _Seaweed(folder)
        self.environment = self._weed.variables

    def __enter__(self):
        self._weed.start().wait_until_ready()
        return self

    def __exit__(self, *_):
        self._weed.kill()

    def new_bucket(self):
        return f"s3://{self._weed.make_bucket(f'test-{uuid.uuid4().hex}')}"

    def objects(self, url):
        """An obstore client for what lies under the URL."""
        return self._weed.client(url)


class _Seaweed(Process):
    def __init__(self, folder):
        super().__init__(folder / "seaweedfs.log")
        self._folder = folder / "seaweedfs"
        self._folder.mkdir()
        self._ports = {part: free_port() for part in ("master", "volume", "filer")} | {"s3": self.port}
        self._grpc_ports = {part: free_port() for part in self._ports}
        keys = {"accessKey": "pipesight", "secretKey": PASSWORD}
        identity = {"name": "pipesight", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        (self._folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.variables = {
            "AWS_ENDPOINT_URL": f"http://{self.address}",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": keys["accessKey"],
            "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
        }

    def command(self):
        return [
            conda_bin("seaweedfs") / "weed",
            "server",
            f"-dir={self._folder}",
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none"),
            *("-s3", f"-s3.config={self._folder / 's3.json'}"),
            *("-s3.port.iceberg=0", "-volume.max=200", "-master.volumeSizeLimitMB=64"),
            *(f"-{part}.port={port}" for part, port in self._ports.items()),
            *(f"-{part}.port.grpc={port}" for part, port in self._grpc_ports.items()),
        ]

    def environment(self):
        return {"HOME": str(self._folder), "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}

    def is_ready(self):
        with suppress(OSError, BaseError):
            socket.create_connection(("127.0.0.1", self.port)).close()
            return self.client(f"s3://{self.make_bucket('ready')}").put("ready", b"yes")

    def make_bucket(self, name):
        """A bucket is a folder of the filer's."""
        with closing(
            http.client.HTTPConnection("127.0.0.1", self._ports["filer"], timeout=PATIENCE)
        ) as filer:
            filer.request("POST", f"/buckets/{name}/")
            filer.getresponse().read()
        return name

    def client(self, url):
        config = {name.lower(): value for name, value in self.variables.items()}
        return S3Store.from_url(url, config=config, client_options={"allow_http": True})


class Site(ExitStack):
    """A new database and bucket, and servers that share nothing else."""

    def __init__(self, folder, postgres, s3):
        super().__init__()
        self.folder, self.servers = folder, []
        self.database_url, self.storage_url = postgres.new_database(), f"{s3.new_bucket()}/sewers"
        self.objects = s3.objects(self.storage_url)
        self.environment = s3.environment | {
            "PIPESIGHT_DATABASE_URL": self.database_url,
            "PIPESIGHT_STORAGE_URL": self.storage_url,
            "PIPESIGHT_LOG_FORMAT": "json",
            "PIPESIGHT_METRICS_PORT": "0",
            "TMPDIR": str(folder),
        }

    def start(self, *commands):
        """All at once. Each command is a role and its options."""
        started = []
        for role, *options in commands:
            folder = self.folder / f"{role or 'serve'}-{len(self.servers)}"
            server = Server(folder, *options, role=role, environment=self.environment)
            server.launch()
            self.push(server)
            self.servers.append(server)
            started.append(server)
        return [server.wait_until_ready() for server in started]

    def keys(self, prefix):
        return sorted(
            found["path"].removeprefix(f"{prefix}/") for found in self.objects.list(prefix).collect()
        )

    def rows(self, query):
        with psycopg.connect(self.database_url) as connection:
            return connection.execute(query).fetchall()

    def log(self):
        """Every line must be JSON."""
        return [json.loads(line) for server in self.servers for line in server.log.splitlines()]
