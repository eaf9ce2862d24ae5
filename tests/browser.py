"""Real Chromium, which talks to nothing but the server under test."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from gateway_server import PATIENCE

_QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need Chromium on PATH (Debian: apt-get install chromium)"
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


def sign_in(page, token, reviewer):
    expect(page.get_by_role("button", name="Sign in")).to_be_enabled()
    page.get_by_label("Access token").fill(token)
    page.get_by_label("Your name").fill(reviewer)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Inspections", exact=True)).to_be_visible()


@contextmanager
def signed_in(browser, url, token, reviewer="", size=(1440, 860)):
    """A page at the queue. `page.errors` collects what the browser logs as errors."""
    with browser.new_context(
        viewport=dict(zip(("width", "height"), size, strict=True)), locale="en-GB"
    ) as context:
        context.set_default_timeout(1000 * PATIENCE)
        page = context.new_page()
        page.errors = []
        page.on("console", lambda line: page.errors.append(line.text) if line.type == "error" else None)
        page.on("pageerror", lambda error: page.errors.append(error.stack))
        page.goto(url)
        sign_in(page, token, reviewer)
        yield page
