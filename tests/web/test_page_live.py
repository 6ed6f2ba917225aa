"""What the page says of the index's state is true, and an update keeps the reader's place."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.browser import card, drawn, row
from support.commands import serving
from wordstorm.store import indexes, lease

ATTACK = "<img src=x onerror=alert(1)>"


def state(page):
    return expect(page.get_by_role("status"))


@pytest.mark.slow
def test_from_starting_to_stopped_and_on_again(wordstorm, page, tmp_path):
    """On real Storm, with a named index and a path that needs quoting."""
    folder = tmp_path / "it's my texts"
    folder.mkdir()
    with serving(wordstorm, "run", folder, "--web", "--index", "named") as run:
        page.goto(run.link)
        state(page).to_have_text("Starting")
        expect(page.get_by_text("Drop a text file into")).to_be_visible()
        expect(page.get_by_role("alert")).to_be_empty()
        page.evaluate("window.neverReloaded = true")
        wordstorm("wait", "--timeout", 120)
        state(page).to_have_text("Live")
        (folder / "a.txt").write_text("rain rain rain rain gale")
        bar = page.locator(".bars li", has_text="gale")
        expect(bar.locator(".bar")).to_have_attribute("style", "width: 25%;")
        (folder / f"{ATTACK}.txt").write_text(f"a Gale <script>alert(2)</script> {ATTACK}")
        bar.get_by_role("link", name="2").click()
        line = page.locator(".lines li").first
        expect(line).to_contain_text("a Gale <script>alert(2)</script>")
        line.get_by_role("link", name=f"{ATTACK}.txt").click()
        expect(page.locator("h1")).to_have_text(f"{ATTACK}.txt")
        expect(page.locator(".prose mark")).to_have_text("Gale")
        assert page.evaluate("window.neverReloaded")
        for view in ("files", "search?query=gale", "documents"):
            page.goto(f"{run.address}/{view}")
            expect(page.get_by_role("link", name=f"{ATTACK}.txt")).to_be_visible()
            assert page.locator("main img, main script").count() == 0
    state(page).to_have_text("Disconnected")

    (folder / "b.txt").write_text("gale")
    with serving(wordstorm, "serve") as served:
        page.goto(f"{served.address}/word?word=gale")
        state(page).to_have_text("Stopped")
        advice = page.get_by_role("alert").locator("code").inner_text()
        shell = {it: value for it, value in wordstorm.environment.items() if it != "WORDSTORM_HOME"}
        shell["PATH"] = f"{Path(sys.executable).parent}:{shell['PATH']}"
        subprocess.run(f"{advice} --once", shell=True, env=shell, check=True, timeout=300)
        expect(page.locator(".figure")).to_have_text("3")
        assert [it["name"] for it in wordstorm.json("indexes")] == ["named"]


@pytest.mark.slow
def test_an_index_whose_topology_is_starting_says_so(pipeline, visit, redis):
    pipeline.settle({"a.txt": "rain"})
    pipeline.client.delete(pipeline.keys.lease)
    page = visit(pipeline)
    advice = shlex.split(page.get_by_role("alert").locator("code").inner_text())
    assert advice[2:] == [f"--index={pipeline.name}", f"--redis={redis.url}", str(pipeline.folder)]
    lease.reserve(pipeline.store, pipeline.keys, "another")
    pipeline.client.persist(pipeline.keys.lease)
    state(page).to_have_text("Starting")
    expect(page.get_by_role("alert")).to_be_empty()


@pytest.mark.slow
def test_the_page_follows_changes_that_leave_every_total_as_it_was(pipeline, visit):
    pipeline.settle({"old.txt": "calm " * 9, "r.jsonl": '{"kind": "hail", "text": "calm"}\n'})
    pipeline.settle({"new.txt": "calm stomr"})
    with pipeline.running():
        page = visit(pipeline, since="2000")
        page.get_by_role("link", name="Clear all").click()
        expect(card(page, "Rising")).to_contain_text("stomr")
        pipeline.write({"new.txt": "calm storm"})
        for title in ("Rising", "Top words"):
            expect(card(page, title)).to_contain_text("storm")
            expect(card(page, title)).not_to_contain_text("stomr")
        visit(pipeline, "word", word="calm", group="kind")
        (pipeline.folder / "old.txt").rename(pipeline.folder / "older.txt")
        expect(card(page, "Documents")).to_contain_text("older.txt")
        pipeline.write({"r.jsonl": '{"kind": "snow", "text": "calm"}\n'})
        expect(card(page, "Breakdown")).to_contain_text("snow")
        pipeline.write({"a.bin": b"\0\1"})
        visit(pipeline, "files")
        expect(card(page, "Receipts")).to_contain_text("a.bin")
        (pipeline.folder / "a.bin").rename(pipeline.folder / "b.bin")
        expect(card(page, "Receipts")).to_contain_text("b.bin")
        state(page).to_have_text("Live")


@pytest.mark.slow
def test_text_leaves_a_window_of_time_though_the_index_does_not_change(pipeline, visit):
    pipeline.settle({"a.txt": "gale"})
    page = visit(pipeline, "word", word="gale", since="12s")
    expect(page.locator(".figure")).to_have_text("1")
    expect(page.locator(".figure")).to_have_text("0")


def test_a_second_run_moves_no_open_page_and_no_saved_address(start, page, server):
    (first := start()).settle({"a.txt": "gale"})
    page.goto(f"{server}/word?word=gale")
    expect(page.locator(".figure")).to_have_text("1")
    saved = page.evaluate("location.href")
    start().settle({"a.txt": "gale " * 7})
    first.settle({"b.txt": "gale"})
    expect(page.locator(".figure")).to_have_text("2")
    page.goto(saved)
    expect(page.locator(".figure")).to_have_text("2")


@pytest.mark.slow
def test_the_overview_tells_of_skipped_and_gone_files(pipeline, visit, asking):
    pipeline.settle({f"{it}.png": b"\x89PNG\r\n\x1a\n" + bytes([it]) for it in range(3)})
    page = visit(pipeline)
    expect(page.get_by_role("link", name="3 skipped")).to_be_visible()
    pipeline.settle({"-it's.txt": "gale"})
    (pipeline.folder / "-it's.txt").unlink()
    pipeline.settle()
    expect(page.locator(".states")).to_contain_text("1 file left the folder and is still counted")
    expect(page.locator(".states code")).to_contain_text("wordstorm forget")
    page.get_by_role("link", name="1 gone").click()
    advice = shlex.split(card(page, "Receipts").locator("code").inner_text())
    with pipeline.running():
        asking(pipeline)(*advice[1:])
    expect(card(page, "Receipts")).to_contain_text("No file is gone")


def test_a_dropped_index_leads_to_the_others(start, visit):
    dropped, other = start(), start()
    dropped.settle({"a.txt": "gale"})
    other.settle({"a.txt": "rain"})
    page = visit(dropped)
    indexes.drop(dropped.store, dropped.keys)
    expect(page.locator("h1")).to_contain_text("There is no index")
    page.reload()
    page.locator("main").get_by_role("link", name=other.name).click()
    expect(card(page, "Top words")).to_contain_text("rain")


@pytest.mark.slow
def test_a_suspended_server_is_not_live(pipeline, asking, page):
    pipeline.settle({"a.txt": "gale"})
    with serving(asking(pipeline), "serve") as served, pipeline.running():
        page.goto(served.link)
        state(page).to_have_text("Live")
        served.suspend()
        try:
            state(page).to_have_text("Disconnected")
            pipeline.write({"b.txt": "rain"})
        finally:
            served.resume()
        expect(card(page, "Top words")).to_contain_text("rain")
        state(page).to_have_text("Live")


@pytest.mark.slow
def test_tab_reaches_every_control_while_files_arrive(pipeline, visit):
    pipeline.settle({"a.txt": "aa aa aa bb bb cc"})
    page = visit(pipeline)
    links, words = page.locator(".tiles a, .states a, section[aria-label='Top words'] a"), 6
    links.first.focus()
    for number in range(1, links.count()):
        words += 3
        pipeline.settle({f"{number}.txt": "aa bb cc"})
        expect(page.locator(".tiles dd").first).to_have_text(str(words))
        page.keyboard.press("Tab")
        expect(links.nth(number)).to_be_focused()
    assert number == 11
    pipeline.settle({"last.txt": "cc " * 50})
    expect(page.locator(".bars .word")).to_have_text(["cc", "aa", "bb"])
    expect(page.locator(".bars .count a").first).to_be_focused()


def test_an_update_and_back_keep_scroll_focus_and_selection(pipeline, visit):
    def place():
        return page.evaluate(
            """[document.activeElement.textContent, getSelection().toString(),
            Math.round(document.activeElement.getBoundingClientRect().top / 4)]"""
        )

    pipeline.settle({f"{it}.txt": f"gale number{it}" for it in range(10, 55)})
    with pipeline.running():
        page = visit(pipeline, "lines", word="gale")
        line = page.locator(".lines li", has_text="number50")
        line.get_by_role("link").focus()
        line.evaluate("it => it.scrollIntoView({block: 'center'})")
        line.locator(".after").evaluate("it => getSelection().selectAllChildren(it)")
        before = place()
        assert before[:2] == ["50.txtline 1", " number50"]
        assert page.evaluate("scrollY") > 300
        pipeline.write({"0.txt": "gale gale"})
        expect(page.locator(".total")).to_have_text("47 lines")
        assert place() == before
        page.keyboard.press("Enter")
        expect(drawn(page).locator("h1")).to_have_text("50.txt")
        page.go_back()
        expect(page.locator(".total")).to_have_text("47 lines")
        assert place() == before


def test_an_update_keeps_what_is_being_typed(pipeline, visit):
    pipeline.settle({"a.txt": "gale"})
    page = visit(pipeline, "word", word="gale")
    page.get_by_label("Word or pattern").fill("rai")
    pipeline.settle({"b.txt": "gale rain"})
    expect(page.locator(".figure")).to_have_text("2")
    page.keyboard.type("n\n")
    expect(row(card(page, "Documents"), "b.txt")).to_be_visible()
    expect(page.locator("h1")).to_have_text("rain")
