"""The agent between a real RTSP server and a real gateway, while each of the three fails."""

import json
from itertools import pairwise

import cv2
import numpy as np
import pytest

from certificates import certificate
from edge_agent import Agent, get, series
from gateway_server import Server, eventually
from numbered_pictures import number_on, numbers_in
from pipesight.wording import seconds
from pipesight_services.gateway.scopes import Scope
from rtsp_camera import FPS, Camera, rtsp_server


@pytest.fixture
def address(tmp_path):
    with rtsp_server(tmp_path) as stream:
        yield stream


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("gateway")) as server:
        yield server


def shown_number(agent):
    response = get(agent.page, "/picture.jpg")
    return response.status == 200 and number_on(cv2.imdecode(np.frombuffer(response.content, np.uint8), 1))


def watch_for(agent, duration):
    """Until the agent has shown that many more seconds of pictures."""
    eventually(lambda: agent.status()["camera_up"])
    before = shown_number(agent)
    first = eventually(lambda: (number := shown_number(agent)) != before and number)
    return eventually(lambda: (number := shown_number(agent)) >= first + duration * FPS and number)


def the_inspection(gateway, project):
    """The project's only one, and the times and numbers in the video that the gateway holds."""
    client = gateway.client(gateway.token(project))
    [listed] = client.list()
    inspection = client.wait(listed.name)
    files = gateway.files_of(listed.name).iterdir()
    [video] = (path for path in files if path.stat().st_size == inspection.upload.size_bytes)
    return inspection, numbers_in(video)


def check_holes(inspection, frames):
    """Each hole must be a gap. Returns how many there are."""
    gaps = [(seconds(gap.start), seconds(gap.end)) for gap in inspection.coverage.gaps]
    holes = [(a[0] + 1 / FPS, b[0]) for a, b in pairwise(frames) if b[1] - a[1] > 2]
    for start, end in holes:
        assert any(gap[0] <= start + 0.02 and end - 0.02 <= gap[1] for gap in gaps), (start, end, gaps)
    return len(holes)


def test_one_inspection_outlasts_a_cut_camera_a_stopped_gateway_and_a_killed_agent(
    tmp_path, address, gateway
):
    token = gateway.token("van", Scope.EDGE)
    with Camera(address) as camera:
        camera.connect()
        with Agent(tmp_path, address, "--server", gateway.address, token=token) as agent:
            assert agent.control("describe", "--pipe-id", "MH1-MH2").returncode == 0
            watch_for(agent, 2)
            camera.to_drop = FPS  # A hole of one second, with no break in the connection.
            watch_for(agent, 3)

            camera.cut()
            eventually(lambda: series(agent.metrics)["pipesight_edge_camera_up"] == 0)
            everything_shown = get(agent.page, "/status").content + get(agent.metrics, "/metrics").content
            camera.connect()
            gateway.kill()
            received = watch_for(agent, 3)
            agent.kill()

            agent.start()
            resumed = watch_for(agent, 2)
            camera.cut()  # The survey ends in a hole.
            eventually(lambda: not agent.status()["camera_up"])
            assert agent.control("end").returncode == 0
            eventually(lambda: json.loads((agent.spooled[0] / "survey.json").read_text())["sha256"])
            everything_shown += b"".join(path.read_bytes() for path in agent.spooled[0].glob("[sv][ui]*"))
            eventually(lambda: agent.status()["waiting_surveys"] == 1)

            gateway.start()
            eventually(lambda: not agent.spooled)

    inspection, frames = the_inspection(gateway, "van")
    numbers = [number for _, number in frames]
    assert numbers == sorted(numbers)
    assert any(received - 2 * FPS <= number <= received for number in numbers), "over two seconds were lost"
    assert resumed in numbers
    assert check_holes(inspection, frames) >= 3
    last = inspection.coverage.gaps[-1]
    assert seconds(last.end) == seconds(inspection.video.duration) > frames[-1][0] + 0.5
    assert inspection.coverage.seen_fraction * seconds(inspection.video.duration) > 6
    assert inspection.pipe.id == "MH1-MH2"
    assert inspection.video.codec == "h264"
    assert "NO CAMERA" in agent.log
    assert b"s3cret" not in everything_shown + agent.log.encode() + inspection.SerializeToString()


def test_a_camera_may_be_late_and_come_back_as_another_kind(tmp_path, address, gateway):
    options = ("--server", gateway.address, "--detect", "server")
    with Camera(address) as camera, Agent(tmp_path, address, *options, token=gateway.token("late")) as agent:
        eventually(lambda: "NO CAMERA" in agent.log)
        camera.connect(codec="mjpeg")
        early = watch_for(agent, 1.5)
        camera.cut()
        eventually(lambda: not agent.status()["camera_up"])
        camera.connect(size=(480, 360))
        late = watch_for(agent, 1.5)
        eventually(lambda: agent.status()["watching"])
        agent.process.terminate()
        assert agent.wait() == 0

    inspection, frames = the_inspection(gateway, "late")
    assert {early, late - 3} <= {number for _, number in frames}
    assert check_holes(inspection, frames) >= 1
    assert seconds(inspection.coverage.gaps[0].start) == 0
    assert (inspection.video.width, inspection.video.height) == (480, 360)


def test_a_wrong_password_is_named_but_not_shown(tmp_path, address):
    with Agent(tmp_path, address.replace("s3cret", "s3cretly")) as agent:
        eventually(lambda: "refuses the user name or password" in agent.log)
        agent.process.terminate()
        assert agent.wait() == 0
    assert "s3cret" not in agent.log
    assert not agent.spooled


def test_an_encrypted_camera_is_trusted_only_by_its_certificate(tmp_path):
    tls = certificate(tmp_path)
    with rtsp_server(tmp_path, tls) as address, Camera(address) as camera:
        camera.connect()
        with Agent(tmp_path / "untold", address) as agent:
            eventually(lambda: "--camera-ca-file" in agent.log or agent.status()["camera_up"])
            assert not agent.status()["camera_up"]
        with Agent(tmp_path / "told", address, "--camera-ca-file", tls[0]) as agent:
            eventually(lambda: agent.status()["camera_up"])
