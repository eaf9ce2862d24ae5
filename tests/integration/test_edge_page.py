"""The operator's page in a real browser."""

import pytest
from playwright.sync_api import expect

from browser import chromium
from clips import write_clip
from edge_agent import Agent, picture_of_a_defect

MARKUP = '<img src=x onerror="document.title=1">'


@pytest.fixture
def browser():
    with chromium() as started:
        yield started


def test_an_operator_surveys_a_pipe_from_the_page(browser, tmp_path, tmp_path_factory):
    video = write_clip(tmp_path / "a.mp4", [picture_of_a_defect(tmp_path_factory)] * 600, 2)
    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    with Agent(tmp_path, video, "--alert-confidence", 0.01) as agent:
        page.goto(f"http://{agent.page}")
        expect(page.locator("#detector")).to_have_text("Detecting")
        expect(page.locator("#link")).to_have_text("No gateway set")
        expect(page.locator("#picture")).to_have_js_property("naturalWidth", 320)
        page.get_by_role("button", name="End survey").click()
        expect(page.locator("#survey")).to_have_text("Not recording")
        expect(page.locator("#backlog")).to_contain_text("1 survey waiting")

        page.get_by_label("Pipe").fill(MARKUP)
        page.get_by_label("Diameter").fill("300")
        page.get_by_label("Diameter").press("Enter")
        expect(page.locator("#survey")).to_have_text(f"Recording {MARKUP}")
        page.get_by_label("Material").fill("clay")
        page.get_by_label("Material").press("Enter")
        expect(page.locator("#answer")).to_have_text("Saved.")
        assert agent.status()["survey"]["details"] == {
            "pipe": {"id": MARKUP, "diameter_mm": 300, "material": "clay"}
        }
        expect(page.locator("#alerts li").first).to_contain_text("confidence")
        expect(page.locator("#boxes")).to_contain_text("%")
    expect(page.locator("#veil")).to_have_text("No agent")
    assert (page.title(), errors) == ("Pipesight live", [])
