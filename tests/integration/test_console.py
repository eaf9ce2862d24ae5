"""The console in real Chromium, against a real server."""

import re
import threading
import uuid
import zipfile
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from archive_forms import FORMS
from browser import chromium, sign_in, signed_in
from clips import frames_of, write_clip
from gateway_server import Server, eventually, state
from pipesight.v1.inspection_pb2 import Pipe
from pipesight.v1.survey_pb2 import DECISION_ACCEPTED, DECISION_PENDING, DECISION_REJECTED
from pipesight.wording import seconds
from pipesight_models.simulation import SurveySettings, write_survey
from pipesight_services.gateway.scopes import Scope
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tables import inspections
from reviewing import Reviewer
from sample_surveys import gap, rows
from seeded_store import analysed, found, seed

MARKUP = '<img src=x onerror="document.title=1"><b>&amp;'
REVIEW_CALL = "**/ReviewInspection"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(
        tmp_path_factory.mktemp("clip") / "clip.mp4", [np.zeros((48, 64, 3), np.uint8)] * 100, 1
    )


@pytest.fixture
def project():
    return uuid.uuid4().hex


@pytest.fixture
def token(server, project):
    return server.token(project)


@pytest.fixture
def page(browser, server, token):
    with signed_in(browser, server.url, token, "coder 1") as opened:
        yield opened


@pytest.fixture
def other(server, project, token, clip):
    """Another reviewer, of an inspection with two findings and a gap."""
    result = analysed(found("rupture", 10, 20, at=3.5), found("obstacle", 40, 44, at=12), gaps=[gap(60, 65)])
    with closing(Store(server.data)) as store:
        name = seed(store, project, result, clip, source=f"{MARKUP}.mpg", pipe={"id": MARKUP})
    return Reviewer(server.client(token), name, MARKUP)


def open_inspection(page, name):
    page.evaluate("name => location.hash = `#/${name}`", name)
    expect(page.locator(".steps li").first).to_be_visible()


def enter(page, key, text):
    page.keyboard.press(key)
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def saved(page):
    expect(page.locator(".summary [role=status]")).to_have_text("Saved")


def outage(page, urls, handle):
    """Returns how to end it. The route stays, because `unroute` can strand any request that is under way."""
    ended = threading.Event()
    page.route(urls, lambda route: route.continue_() if ended.is_set() else handle(route))
    return ended.set


def interlaced_survey(folder):
    """Simulated, with three black seconds at its end."""
    settings = SurveySettings(duration=32, width=320, height=240, fps=5, labels=("rupture", "obstacle"))
    write_survey(rendered := folder / "rendered.mp4", 900_004, settings)
    pictures = frames_of(rendered)
    write_clip(whole := folder / "whole.mp4", pictures + [pictures[0] * 0] * 15, 5)
    return replace(FORMS["mpeg2_interlaced"], name="H_7.mpg", size=(352, 288))(whole, folder)


def test_from_an_upload_to_a_signed_export_by_keyboard(page, server, token, tmp_path):
    expect(page.get_by_text("No inspections yet")).to_be_visible()
    page.locator("input[type=file][accept]").set_input_files(interlaced_survey(tmp_path))
    expect(page.locator("tbody tr")).to_contain_text(re.compile("Done|Failed"))
    client = server.client(token)
    inspection = client.get(next(client.list()).name)
    assert (inspection.video.codec, inspection.video.interlaced) == ("mpeg2video", True)
    assert len(inspection.findings) >= 2
    assert inspection.review.gaps
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".still img")).to_have_js_property("naturalHeight", inspection.video.height)

    first = min(inspection.observations, key=lambda one: seconds(one.key_time))
    expect(page.locator(".transport")).not_to_contain_text("Preparing")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowLeft")  # The video, at the key frame's time.
    eventually(lambda: page.evaluate(DIFFERENCE_FROM_KEY_FRAME) < 4)  # It is painted after `seeked`.
    page.locator(".steps li[aria-current]").click()
    page.evaluate(NOTE_FIRST_FRAMES)
    page.keyboard.press(" ")
    assert page.evaluate("firstFrames") == pytest.approx(seconds(first.start), abs=0.1)
    expect(page.locator(".box").first).to_be_visible()
    page.keyboard.press(" ")
    page.locator(".steps li[aria-current]").click()

    while page.locator(".coding select").input_value() != "STANDARD_PACP":
        page.keyboard.press("t")
    for key, text in (
        ("c", "fl"),
        ("d", "12,5 m"),
        ("e", ""),
        ("o", "10-2"),
        ("s", "5 mm"),
        ("g", "4"),
        ("m", "wide"),
    ):
        enter(page, key, text)
    for key in ("b", "Shift+ArrowUp", "Enter", "r", "u"):
        page.keyboard.press(key)
    expect(page.get_by_text("Undid your edit")).to_be_visible()
    page.keyboard.press("f")
    expect(page.get_by_text("cannot be signed off yet")).to_be_visible()
    page.locator(".steps li").first.click()
    for key in "ar" + "a" * (len(inspection.observations) + len(inspection.review.gaps) - 2):
        page.keyboard.press(key)
    page.locator(".timeline .lane").click(position={"x": 60, "y": 38})
    enter(page, "n", "roots")
    expect(page.get_by_text("Added the roots")).to_be_visible()
    for key, text in (("b", ""), ("c", "rfj"), ("d", "2 m")):
        enter(page, key, text)
    enter(page, "f", "U-123")
    expect(page.get_by_text("Signed off by coder 1")).to_be_visible()
    with page.expect_download() as download:
        enter(page, "x", "pacp")

    assert download.value.suggested_filename == "H_7-pacp.zip"
    with zipfile.ZipFile(download.value.path()) as export:
        conditions = {row["PACP_Code"]: row for row in rows(export.read("PACP_Conditions.csv"))}
        assert b"U-123" in export.read("PACP_Inspections.csv")
    fracture, metres = conditions["FL"], float(conditions["RFJ"]["Distance"]) / 2
    assert float(fracture["Distance"]) == pytest.approx(12.5 * metres, rel=0.02)
    assert (fracture["Clock_At_From"], fracture["Clock_To"]) == ("10", "2")
    assert "wide" in fracture["Remarks"]
    reviewed = {one.id: one for one in client.get(inspection.name).observations}
    assert [one.decision for one in reviewed.values()].count(DECISION_REJECTED) == 1
    assert (reviewed[first.id].grades[0].value, reviewed[first.id].size.value) == (4, 5)
    assert reviewed[first.id].box not in (first.box, type(first.box)())
    assert page.errors == []


DIFFERENCE_FROM_KEY_FRAME = """async () => {
  const video = document.querySelector("video");
  if (video.seeking) await new Promise((resolve) => video.addEventListener("seeked", resolve));
  const [a, b] = [video, document.querySelector(".still img")].map((source) => {
    const canvas = new OffscreenCanvas(160, 120).getContext("2d");
    canvas.drawImage(source, 0, 0, 160, 120);
    return canvas.getImageData(0, 0, 160, 120).data;
  });
  return a.reduce((sum, value, index) => sum + Math.abs(value - b[index]), 0) / a.length;
}"""
NOTE_FIRST_FRAMES = """() => {
  const video = document.querySelector("video");
  window.firstFrames = new Promise((resolve) => {
    let start;
    video.addEventListener("seeking", () => (start ??= video.currentTime));
    video.addEventListener("timeupdate", () => video.currentTime > start + 0.3 && resolve(start));
  });
}"""


def test_markup_stays_text_and_a_reader_has_no_controls(browser, server, project, other):
    other.accept("1", remark=MARKUP, label=MARKUP)
    with signed_in(browser, server.url, server.token(project, Scope.READ), MARKUP) as page:
        expect(page.locator("tbody a")).to_have_text(MARKUP)
        assert page.locator("input[type=file]").count() == 0
        open_inspection(page, other.name)
        page.keyboard.press("k")
        expect(page.locator("h1")).to_have_text(MARKUP)
        expect(page.locator("[name=remark]")).to_have_value(MARKUP)
        expect(page.locator("[name=remark]")).not_to_be_editable()
        assert (
            page.get_by_role("button", name=re.compile("Accept|Reject|Sign off|Add|Undo|Draw|code")).count()
            == 0
        )
        for key in "rnfh":
            page.keyboard.press(key)
        expect(page.get_by_role("dialog")).to_contain_text(f"remark “{MARKUP}”")
        assert page.locator("b, img[src=x]").count() == 0
        assert page.evaluate("document.cookie") == ""
        assert page.errors == []
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Access token")).to_be_visible()
    assert len(list(other.client.trail(other.name))) == 1


def test_a_conflict_is_shown_and_loses_no_typing(page, other):
    open_inspection(page, other.name)
    other.reject("2")
    enter(page, "d", "4")  # Another observation, so there is nothing to choose between.
    saved(page)
    other.change("1", remark="theirs")
    enter(page, "m", "mine")
    expect(page.get_by_role("alert").filter(has_text="someone else")).to_contain_text(
        re.compile("theirs.*mine")
    )
    expect(page.locator("[name=remark]")).to_have_value("mine")
    assert other.get().observations[0].remark == "theirs"
    page.get_by_role("button", name="Keep mine").click()
    saved(page)
    first, second = other.get().observations
    assert (first.remark, first.distance.value, second.decision) == ("mine", 4, DECISION_REJECTED)

    page.keyboard.type("aa")
    saved(page)
    other.accept("2")
    enter(page, "f", "")
    expect(page.get_by_role("dialog")).to_contain_text("changed by someone else")
    assert not other.get().review.HasField("sign_off")


def test_a_failed_or_refused_save_is_shown_and_loses_no_typing(page, other):
    open_inspection(page, other.name)
    enter(page, "s", "250 %")
    expect(page.locator(".field.size")).to_contain_text("from 0 to 100")
    page.keyboard.type("jk")
    expect(page.locator("[name=size]")).to_have_value("250 %")
    expect(page.locator(".steps li").first).to_contain_text("Typing not saved")
    expect(page.locator(".summary [role=status]")).to_have_text("Not saved")
    page.keyboard.press("s")
    page.keyboard.press("Escape")

    end_outage = outage(page, REVIEW_CALL, lambda route: (route.fetch(), route.abort()))  # Only of answers.
    enter(page, "m", "typed in an outage")
    page.keyboard.press("a")
    expect(page.get_by_text("not saved yet")).to_be_visible()
    page.once("dialog", lambda question: question.dismiss())
    page.get_by_role("link", name="Inspections").click()
    assert other.get().observations[0].decision == DECISION_PENDING
    end_outage()
    saved(page)
    first = other.get().observations[0]
    assert (first.remark, first.decision) == ("typed in an outage", DECISION_ACCEPTED)
    assert len(list(other.client.trail(other.name))) == 2


def test_the_pipes_details_are_corrected_and_that_is_undone(page, other):
    open_inspection(page, other.name)
    page.keyboard.press("i")
    page.keyboard.type("P-9")
    page.get_by_label("Length in m").fill("48.2")
    page.get_by_label("Direction").select_option("DIRECTION_UPSTREAM")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("h1")).to_have_text("P-9")
    assert other.get().pipe == Pipe(id="P-9", length_m=48.2, direction="DIRECTION_UPSTREAM")
    page.keyboard.press("u")
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.keyboard.press("h")
    expect(page.get_by_role("dialog")).to_contain_text("Pipe “P-9”, Length in m “48.2”, Direction “Upstream”")
    assert page.errors == []


def test_edits_outlast_the_session(page, token, other):
    open_inspection(page, other.name)
    page.context.clear_cookies()
    page.keyboard.press("b")
    area = page.locator(".drawing").bounding_box()
    for act, share in ((page.mouse.down, 0.25), (page.mouse.up, 0.75)):
        page.mouse.move(area["x"] + share * area["width"], area["y"] + share * area["height"])
        act()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in, in a new tab").click()
    sign_in(opened.value, token, "coder 1")
    saved(page)
    box = other.get().observations[0].box
    assert (box.left, box.top, box.right, box.bottom) == pytest.approx((0.25, 0.25, 0.75, 0.75), abs=0.01)


def test_a_folders_upload_resumes_after_the_tab_was_closed(page, server, token, tmp_path):
    (folder := tmp_path / "street").mkdir()
    (folder / "notes.txt").write_text("no video")
    (folder / "a.MPG").write_bytes(content := np.random.default_rng(1).bytes(5 << 20))
    offsets = []
    page.on("request", lambda request: offsets.extend(map(int, re.findall(r"offset=(\d+)", request.url))))
    end_outage = outage(page, re.compile(r"/video\?offset=[1-9]"), lambda route: route.abort())
    page.locator("input[webkitdirectory]").set_input_files(folder)
    expect(page.locator(".uploads")).to_contain_text(re.compile("1 other file skipped.*Trying again"))
    page.on("dialog", lambda question: question.accept())
    page.reload()
    expect(page.locator("tbody tr")).to_contain_text("Uploading 20%")
    end_outage()
    drag = {"x": 500, "y": 400, "data": {"items": [], "files": [str(folder)], "dragOperationsMask": 1}}
    protocol = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        protocol.send("Input.dispatchDragEvent", {"type": kind, **drag})
    expect(page.locator("tbody tr")).to_contain_text("Not inspected: not a video")
    [inspection] = server.client(token).list()
    assert (offsets.count(0), inspection.source, state(inspection)) == (1, "street/a.MPG", "FAILED")
    assert (server.files_of(inspection.name) / "video").read_bytes() == content


def test_the_summary_says_what_its_rating_and_its_analysis_leave_out(page, server, project, token, clip):
    result = analysed(found("rupture", 10, 20), found("obstacle", 40, 44))
    with closing(Store(server.data)) as store:
        name = seed(store, project, result, clip, sensitivity="SENSITIVITY_LOW")
    reviewer = Reviewer(server.client(token), name)
    cjj, pacp = ({"standard": f"STANDARD_{name}", "value": 1} for name in ("CJJ_181", "PACP"))
    reviewer.accept("1", grades=[cjj, pacp])
    reviewer.accept("2", grades=[cjj])
    open_inspection(page, name)
    expect(page.locator(".summary")).to_contain_text(re.compile("PACP 1100.*1 ungraded.*Low sensitivity"))
    assert not page.errors


def test_a_cancelled_new_analysis_says_that_the_review_is_kept(page, server, project, token, clip):
    with closing(Store(server.data)) as store:
        record = store.inspections.find(seed(store, project, analysed(), clip).partition("/")[2])
        with store.database.writing() as connection:
            connection.execute(inspections.update().filter_by(id=record.id).values(run=2, state="CANCELLED"))
    page.evaluate("name => location.hash = `#/${name}`", record.name)
    expect(page.get_by_text("Any review is kept")).to_be_visible()


def test_a_browser_keeps_the_unit_but_not_the_last_persons_certificate(page, token):
    unit = page.get_by_label("The distance counter's unit")
    unit.select_option("DISTANCE_UNIT_FEET")
    page.evaluate("localStorage.certificate = 'U-1'")
    page.get_by_role("button", name="Sign out").click()
    sign_in(page, token, "coder 2")
    expect(unit).to_have_value("DISTANCE_UNIT_FEET")
    assert page.evaluate("localStorage.certificate") is None


def test_what_is_typed_before_the_sign_in_script_has_come_is_kept(page, token):
    held = []
    page.route("**/sign-in.js", lambda route: held.append(route))
    page.get_by_role("button", name="Sign out").click(no_wait_after=True)
    page.get_by_label("Access token").fill(token)
    page.get_by_label("Your name").fill("coder 2")
    button = page.get_by_role("button", name="Sign in")
    eventually(lambda: button.is_disabled() and held)[0].continue_()
    button.click()
    expect(page.locator("#account")).to_contain_text("coder 2")


def test_a_first_request_that_is_never_answered_ends_in_a_message(page):
    page.add_init_script("AbortSignal.timeout = AbortSignal.timeout.bind(AbortSignal, 1)")
    page.route("**/v1/session", lambda route: None)
    page.reload()
    expect(page.locator("main")).to_contain_text("The server cannot be reached")
