"""The system's own Chromium and Firefox, and how to read the page in them."""

import contextlib
import re
import shutil

from playwright.sync_api import expect

BROWSERS = ("chromium", "firefox")

expect.set_options(timeout=30_000)


def _found(*programs):
    return next(filter(None, map(shutil.which, programs)), None)


def launch(playwright, name):
    if name == "chromium":
        program = _found("chromium", "chromium-browser", "google-chrome")
        quiet = ["--disable-background-networking", "--disable-component-update"]
        return playwright.chromium.launch(executable_path=program, args=quiet)
    # This channel drives an unpatched Firefox, over WebDriver BiDi.
    program = _found("firefox-esr", "firefox")
    return playwright.firefox.launch(channel=program and "moz-firefox", executable_path=program)


@contextlib.contextmanager
def watched_page(browser):
    """A page that may raise no error, open no dialog, and ask no other host."""
    with browser.new_context(ignore_https_errors=True) as context:
        page, mishaps = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("dialog", lambda dialog: mishaps.append(dialog.message) or dialog.dismiss())
        page.on("pageerror", lambda error: mishaps.append(error.message))
        page.on(
            "request",
            lambda it: re.match(r"data:|\w+://127.0.0.1:", it.url) or mishaps.append(it.url),
        )
        yield page
        assert mishaps == []


def drawn(page):
    """Wait until every card has its answer."""
    expect(page.locator(".filters")).to_be_attached()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    return page


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def row(within, first_cell):
    cell = within.page.locator("td:first-child", has_text=re.compile(f"^{re.escape(first_cell)}$"))
    return within.locator("tr", has=cell)


def is_in_view(element):
    return element.evaluate(
        """it => { const { top, left, bottom, right } = it.getBoundingClientRect();
        return Math.min(top, left, innerHeight - bottom, innerWidth - right) >= 0 }"""
    )
