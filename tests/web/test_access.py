"""Who gets to see the page and its API."""

import os
import subprocess
import sys

import pytest
import requests
from playwright.sync_api import expect

from support.browser import card
from support.commands import serving
from wordstorm.web import listener
from wordstorm.web.serving import in_background
from wordstorm.web.site import Site

NOBODY = 65534
GUARDED = ("", "api/top", "api/text?document=a.txt", "api/pulse", "static/app.js", "openapi.json")

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells users apart")


@pytest.fixture(autouse=True)
def secret(pipeline, asking):
    pipeline.settle({"a.txt": "secret"})
    asking(pipeline)


def as_nobody(url, *options):
    command = ["wget", "--no-config", "--no-proxy", "--content-on-error", "-qO-", *options, url]
    done = subprocess.run(command, user=NOBODY, capture_output=True, text=True, cwd="/", timeout=60)
    return done.returncode == 0, done.stdout


@pytest.mark.slow
@on_linux
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_of_the_machine_gets_only_the_probes(wordstorm):
    with serving(wordstorm, "serve") as served, requests.Session() as own:
        assert served.link == f"{served.address}/"
        assert own.get(f"{served.address}/api/top").json()[0]["word"] == "secret"
        (port,) = (
            it.raddr.port
            for it in served.net_connections()
            if it.raddr and served.address.endswith(f":{it.laddr.port}")
        )
        for path in GUARDED:
            assert own.get(f"{served.address}/{path}").ok
            for options in ([], [f"--header=X-Forwarded-For: 127.0.0.1:{port}"]):
                is_let_in, text = as_nobody(f"{served.address}/{path}", *options)
                assert not is_let_in
                assert "secret" not in text
        for path in ("healthz", "metrics"):
            is_let_in, text = as_nobody(f"{served.address}/{path}")
            assert is_let_in
            assert "secret" not in text
    with serving(wordstorm, "serve", "--token", "open-sesame") as served:
        assert "secret" in as_nobody(f"{served.address}/api/top?token=open-sesame")[1]


@on_linux
def test_a_proxy_does_not_pass_for_its_user(wordstorm):
    with serving(wordstorm, "serve") as served:
        assert requests.get(served.link).ok
        assert (
            requests.get(served.link, headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 401
        )


def test_where_users_cannot_be_told_apart_the_link_has_a_token(pipeline, wordstorm, monkeypatch):
    monkeypatch.setattr(listener, "_owner", lambda *_: None)
    monkeypatch.setenv("PYTHONSAFEPATH", "")  # so that what the server sets is undone
    with in_background(
        Site(pipeline.store, pipeline.name, False, False), "127.0.0.1", 0, None
    ) as link:
        address, visitor = link.partition("/?token=")[0], requests.Session()
        assert visitor.get(f"{address}/api/top").status_code == 401
        assert visitor.get(f"{address}/metrics").ok
        assert visitor.get(link).url == f"{address}/"
        assert visitor.get(f"{address}/api/top").json()[0]["word"] == "secret"


def test_a_token_guards_all_but_the_health_check(wordstorm):
    with serving(wordstorm, "serve", "--token", "open sésame") as served:
        site = served.address
        for path in (*GUARDED, "metrics", "?token=wrong", "?token="):
            assert requests.get(f"{site}/{path}").status_code == 401
        assert requests.get(f"{site}/healthz").ok
        assert requests.get(
            f"{site}/metrics", headers={"Authorization": "Bearer open sésame".encode()}
        ).ok
        assert (
            requests.get(f"{site}/api/top", {"token": "open sésame"}).json()[0]["word"] == "secret"
        )
        assert "same" not in served.said()
        assert requests.get(served.link).ok


@pytest.mark.slow
def test_tokens_work_in_a_browser_on_two_servers_at_once(wordstorm, page):
    with (
        serving(wordstorm, "serve", "--token", "open+sesame=") as one,
        serving(wordstorm, "serve", "--token", "a&b#c%41 d") as other,
    ):
        page.goto(f"{one.address}/?token=open+sesame=")
        expect(card(page, "Top words")).to_contain_text("secret")
        assert "token" not in page.url
        page.goto(f"{other.address}/word?word=secret")
        expect(page.locator("h1")).to_have_text("This page needs a token")
        for token, shown in [("open+sesame=", "not this server's token"), ("a&b#c%41 d", "1 line")]:
            page.get_by_label("Token").fill(token)
            page.get_by_role("button").click()
            expect(page.locator("main")).to_contain_text(shown)
        page.goto(one.address)
        expect(card(page, "Top words")).to_contain_text("secret")
        page.context.clear_cookies()
        expect(page.get_by_role("status")).to_have_text("Signed out")
