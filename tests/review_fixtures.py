"""A browser, and the review page open in it."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from review_page import Server


@pytest.fixture(scope="module")
def browser():
    found = [shutil.which(name) for name in ["chromium", "chromium-browser", "google-chrome"]]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=next(filter(None, found), None))


@pytest.fixture
def review(castlist, browser):
    """Starts a server and opens its page. A script error, or a request to anywhere else, fails the test."""
    servers, contexts, faults = [], [], []

    def start(project, server=None, **options):
        servers.append(server := server or Server(castlist, project))
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        own = (server.url, f"blob:{server.origin}/", "data:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(server.url)
        expect(page.get_by_role("navigation")).to_be_visible()
        return page, server

    expect.set_options(timeout=15_000)
    yield start
    for context in contexts:
        context.close()
    for server in servers:
        server.kill()
    assert not faults
