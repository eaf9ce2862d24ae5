import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import PIL.Image
import pytest

from clips import frames_of
from gateway_server import creation, pipesight
from pipesight import ApiError, Client
from pipesight.serialization import to_json
from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.errors import SettingsError
from pipesight_services.runtime.listener import Listener


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_analyze_on_a_server_prints_and_writes_what_it_does_without(server, token, video, embedded, tmp_path):
    bad = tmp_path / os.fsdecode(b"caf\xe9.mp4")
    bad.write_text("not a video")
    remote = ("--server", server.address, "--json")
    result = pipesight(
        "analyze", bad, tmp_path / "gone.mp4", video, "--out", tmp_path / "out", *remote, token=token
    )
    refused, missing, good = lines(result)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 2)
    assert (refused["error"], refused["state"]) == (
        "not a video in a supported format",
        "INSPECTION_STATE_FAILED",
    )
    assert missing["error"] == "cannot be read: No such file or directory"
    assert refused["coverage"]["seen_fraction"] == missing["coverage"]["seen_fraction"] == 0

    folder = Path(good.pop("folder"))
    assert folder == tmp_path / "out" / Path(embedded.folder).name
    assert (folder / "report.html").read_bytes() == Path(embedded.folder, "report.html").read_bytes()
    local = json.loads(to_json(embedded))
    del local["folder"]
    assert {field: good[field] for field in local} == local
    assert lines(pipesight("inspections", "get", good["name"], *remote, token=token)) == [good]


def test_the_inspections_commands_never_show_an_unfinished_one_as_clean(server, token, client):
    name = server.call(token, "CreateInspection", creation(b"a", source="a\x1b[2J.mp4")).name

    def run(*arguments):
        return pipesight("inspections", *arguments, "--server", server.address, token=token)

    assert run("list").stdout.splitlines()[1].split() == [name, "uploading", "-", "0%", "-", "a\\x1b[2J.mp4"]
    assert "this pipe has not been inspected" in run("cancel", name.removeprefix("inspections/")).stdout
    assert [one["name"] for one in lines(run("list", "--state", "cancelled", "--json"))] == [name]
    assert run("list", "--manhole", os.fsdecode(b"Stra\xdfe")).returncode == 0
    assert run("delete", name).returncode == 0
    gone = run("get", name)
    assert (gone.returncode, gone.stderr) == (1, f"pipesight: {name} does not exist\n")


def test_detect_on_a_server_gives_the_embedded_boxes(server, token, video, tmp_path):
    PIL.Image.fromarray(frames_of(video)[20]).save(tmp_path / "a.png")
    (tmp_path / "b.png").write_text("not a picture")
    arguments = ("detect", tmp_path / "b.png", tmp_path / "a.png", "--json", "--confidence", 0)
    served, local = pipesight(*arguments, "--server", server.address, token=token), pipesight(*arguments)
    assert (served.returncode, served.stderr, lines(served)) == (1, local.stderr, lines(local))
    assert lines(served)[1]["detections"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("analyze", "a.mp4", "--server", "nowhere"), "not an address of the form HOST:PORT"),
        (
            ("analyze", "a.mp4", "--server", "127.0.0.1:1", "--bundle", "b"),
            "--bundle cannot be used with --server",
        ),
        (("serve", "--port", "0", "gateway"), "put --port after `gateway`"),
        (("inspections", "list", "--server", "127.0.0.1:1", "--ca-file", os.devnull), "no PEM certificate"),
        (("token", "list"), "holds no server's data"),
    ],
)
def test_a_bad_command_gets_one_line(arguments, cause, tmp_path):
    result = pipesight(*arguments, cwd=tmp_path)
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert cause in line


def test_plaintext_beyond_loopback_needs_a_statement(tmp_path):
    with pytest.raises(SettingsError, match="--tls-cert and --tls-key, or --behind-proxy"):
        Listener(0, "0.0.0.0")
    assert Listener(0, "0.0.0.0", behind_proxy=True).address(1) == "0.0.0.0:1"
    with pytest.raises(SettingsError, match="not a PEM certificate"):
        Listener(0, tls_cert=tmp_path / "none", tls_key=tmp_path / "none")


def test_a_server_that_is_not_there_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with Client(address, patience=0) as client, pytest.raises(ApiError, match=f"cannot reach {address}"):
            client.get("inspections/0")


@pytest.mark.parametrize("path", ["../outside.jpg", "key-frames/../../outside.jpg", "key-frames/1.jpg\n"])
def test_a_path_from_the_server_is_not_trusted(client, tmp_path, path):
    with pytest.raises(ApiError, match="not a key frame"):
        client.download(Inspection(findings=[{"key_frame": path}]), tmp_path / "out" / "result")
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    ("imports", "unwanted"),
    [
        ("pipesight_cli.app", {"grpc", "numpy"}),
        ("pipesight_cli.app, pipesight_services.inspection.analyzer", {"grpc"}),
        ("pipesight_cli.app, pipesight.client", {"numpy", "jinja2", "pydantic"}),
    ],
)
def test_only_serving_loads_the_server_stack(imports, unwanted):
    script = f"import sys, {imports}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not set(loaded.split()) & {*unwanted, "alembic", "connectrpc", "dbos", "sqlalchemy", "uvicorn"}
