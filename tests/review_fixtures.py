"""A browser, and the review page open in it."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from review_page import Server


def installed(*names):
    return next(filter(None, map(shutil.which, names)), None)


@pytest.fixture(scope="module")
def driver():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def chromium(driver):
    return driver.chromium.launch(executable_path=installed("chromium", "chromium-browser", "google-chrome"))


@pytest.fixture
def browser(request, driver):
    """Chromium, unless a test asks for Firefox."""
    if getattr(request, "param", "chromium") == "chromium":
        yield request.getfixturevalue("chromium")
        return
    path = installed("firefox-esr") or pytest.skip("firefox-esr is not installed")
    # This channel drives an ordinary Firefox, through WebDriver BiDi.
    with driver.firefox.launch(channel="moz-firefox", executable_path=path) as firefox:
        yield firefox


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
