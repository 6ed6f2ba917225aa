"""The page's views and its filter bar: by keyboard, on a phone, and to a screen reader."""

import json
import re

import pytest
import requests
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support.browser import card, drawn, is_in_view, row

LONG_NAME = "north/minutes-of-the-harbour-commissioners-for-the-year.txt.gz"
SPEECHES = [
    {"id": "s1", "party": "Whig", "date": "1840-03-04", "text": "the union runs on tariffs"},
    {"id": "s2", "party": "Whig", "date": "1848-03-04", "text": "a union of tariffs ran"},
    {"id": "s3", "party": "Tory", "date": "1850-03-04", "text": "our union is running well"},
]
TEXTS = {
    "a.txt": "the storm and the sea",
    "north/deep/b.txt": "שלום עולם storm 他们学习中文",
    "north/c.bin": b"\0\1\2",
    LONG_NAME: b"\x1f\x8b\x08\0\0\0\0\0\0\3 this was cut short",
    "speeches.jsonl": "".join(json.dumps(it) + "\n" for it in SPEECHES),
}
VIEWS = [
    ("", {}, "他们"),
    ("word", {}, "Either"),
    ("word", {"word": ["שלום", "sea"], "group": "folder"}, "עולם storm"),
    ("lines", {"word": "the", "near": "sea", "sample": 2}, "2 lines"),
    ("ngrams", {"where": "party===Whig"}, "union runs"),
    ("search", {"query": "sea"}, "the storm and the"),
    ("search", {"query": "(sea"}, "bad query at column 5"),
    ("compare", {"part": "party===Whig"}, "Log ratio"),
    ("documents", {}, "north/deep/b.txt"),
    ("document", {"name": "north/deep/b.txt", "word": "storm", "stop_words": "en"}, "学习中文"),
    ("files", {}, "not text"),
    ("records", {}, "No records"),
]


@pytest.fixture
def texts(pipeline):
    pipeline.settle(TEXTS)
    return pipeline


def violations(page):
    found = Axe().run(page).response["violations"]
    return [(it["id"], node["html"]) for it in found for node in it["nodes"]]


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 1280])
def test_every_view_fits_its_window_and_passes_axe(texts, visit, page, width):
    page.set_viewport_size({"width": width, "height": 700})
    for view, parameters, shown in VIEWS:
        expect(visit(texts, view, **parameters).locator("main")).to_contain_text(shown)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, view
        assert violations(page) == [], view


def test_on_a_phone_a_files_name_and_why_it_failed_are_together(texts, visit, page):
    page.set_viewport_size({"width": 390, "height": 844})
    cell = visit(texts, "files", state="failed").locator("td", has_text=LONG_NAME)
    cell.scroll_into_view_if_needed()
    expect(cell.locator(".reason")).to_contain_text("cut short or damaged")
    assert is_in_view(cell)
    assert cell.locator(".reason").bounding_box()["width"] > 180


def test_files_has_a_name_filter_and_counts_on_its_states(texts, visit):
    page = visit(texts, "files")
    chips = card(page, "Receipts").locator(".chips a")
    expect(chips).to_have_text(
        ["5 in all", "0 waiting", "3 counted", "0 gone", "1 skipped", "1 failed"]
    )
    page.get_by_label("Name has").fill(".TXT")
    page.keyboard.press("Enter")
    expect(chips).to_have_text(
        ["3 in all", "0 waiting", "2 counted", "0 gone", "0 skipped", "1 failed"]
    )
    chips.nth(2).click()
    expect(page.locator("td:first-child a")).to_have_text(["a.txt", "north/deep/b.txt"])
    expect(visit(texts, "files", **{"in": "north"}).locator("tbody tr")).to_have_count(3)
    expect(visit(texts, "files", where="party===Tory").locator("td:first-child a")).to_have_text(
        ["speeches.jsonl"]
    )


@pytest.mark.slow
def test_the_filter_bar_offers_what_exists_and_narrows_every_view(texts, visit):
    def offered(name):
        page.locator(f"input[name={name}]").focus()
        expect(page.locator(f"#{name}-suggestions option").first).to_be_attached()
        return page.locator(f"#{name}-suggestions option").evaluate_all(
            "all => all.map(it => it.value)"
        )

    page = visit(texts, "word", word="run")
    bar = card(page, "Filter")
    assert offered("in") == ["north/", "north/deep/"]
    bar.get_by_label("Word forms").select_option("Lemmas")
    expect(page.locator(".figure")).to_have_text("3")
    bar.get_by_label("Field").select_option("party")
    expect(bar.get_by_label("Condition value").locator("option")).to_have_text(
        ["Choose…", "Whig (2)", "Tory (1)"]
    )
    bar.get_by_label("Condition value").select_option("Whig")
    bar.get_by_role("button", name="Add").click()
    expect(page.locator(".figure")).to_have_text("2")
    bar.get_by_label("Time by").select_option("Date")
    assert offered("since") == ["1840", "1848"]
    page.keyboard.type("1848\n")
    expect(page.locator(".figure")).to_have_text("1")
    bar.get_by_label("Stop words").select_option("lucene")
    page.get_by_role("link", name="N-grams").click()
    page.reload()
    expect(page.locator("td:first-child")).to_have_text(["tariffs ran"])
    download = page.get_by_role("link", name="CSV").evaluate("it => it.href")
    assert requests.get(download).text.splitlines()[1:] == ['"tariffs ran",1,1,200000.0']
    bar.get_by_role("link", name="Remove: since 1848").click()
    expect(page.locator("td:first-child")).to_have_text(["tariffs ran", "union ran"])


@pytest.mark.slow
def test_every_language_on_offer_works(texts, visit, server):
    for name, own in [
        ("stop_words", {}),
        ("language", {"match": "stem"}),
        ("language", {"match": "lemma"}),
    ]:
        options = visit(texts, **own).locator(f"select[name={name}] option")
        codes = list(filter(None, options.evaluate_all("all => all.map(it => it.value)")))
        assert len(codes) > 25
        for code in codes:
            asked = own | {name: code, "index": texts.name, "in": "nothing"}
            # With no text in scope, a language is checked and its dictionary is not loaded.
            assert requests.get(f"{server}/api/top", asked).ok, asked


def test_lines_are_sorted_and_sampled_and_fields_compared(texts, visit):
    page = visit(texts, "word", word="union")
    page.get_by_label("Sort by").select_option("R1")
    expect(page.locator(".after")).to_have_text([re.compile(it) for it in ("is", "of", "runs")])
    page.get_by_label("Sample").fill("2")
    page.keyboard.press("Enter")
    expect(card(page, "In context")).to_contain_text("A sample of 2 of 3 lines, with seed 0")
    expect(page.locator(".lines li")).to_have_count(2)
    page.get_by_role("link", name="Compare").click()
    page.get_by_label("Compare by").select_option("party")
    page.locator("select[name=part]").select_option("Whig")
    page.locator("select[name=against]").select_option("Tory")
    page.get_by_role("button", name="Compare").click()
    expect(row(card(page, "Key words"), "union").get_by_role("link")).to_have_text(
        ["union", "2", "1"]
    )


@pytest.mark.slow
def test_what_matches_nothing_says_so(start, visit):
    pipeline = start(record="li", key="b", value="i")
    pipeline.settle({"north/a.html": "<ul><li><b>tom</b> <i>jerry</i></li></ul>"})
    main = visit(pipeline, "records", key="to").locator("main")
    expect(main).to_contain_text("No record has the key “to”")
    for view, own in [
        ("word", {"word": "tom"}),
        ("search", {"query": "tom"}),
        ("", {}),
        ("records", {}),
    ]:
        visit(pipeline, view, **own, **{"in": "nroth"})
        expect(main).to_contain_text("Subfolder 'nroth' matches no document; these would: north")
        expect(main).not_to_contain_text(re.compile("spelling|No records|Drop a"))
    expect(visit(pipeline, stopwords="en").get_by_role("alert")).to_contain_text(
        "does not know stopwords"
    )


def test_the_page_works_by_keyboard(texts, visit):
    page = visit(texts, not_in="*.jsonl")
    expect(page.locator(".bars .word").nth(1)).to_have_text("the")
    page.get_by_label("Stop words").press("ArrowDown")
    expect(drawn(page).locator(".bars .word", has_text="the")).to_have_count(0)
    expect(page.get_by_label("Stop words", exact=False).first).to_be_focused()
    with page.expect_download() as saved:
        page.get_by_role("link", name="CSV").first.press("Enter")
    assert (
        saved.value.path().read_text(encoding="utf-8-sig").splitlines()[1].startswith('"storm",2,2')
    )
    page.get_by_role("link", name="Search").press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.type("sea\n")
    expect(page.locator(".hits mark")).to_have_text("sea")


def test_an_unknown_address_is_explained(texts, page, server):
    assert page.goto(f"{server}/words/<b>").status == 404
    expect(page.locator("main")).to_contain_text("nothing at /words/<b>")
    assert violations(page) == []
    page.get_by_role("link", name="overview").click()
    expect(card(page, "Top words")).to_contain_text("storm")
    assert list(requests.get(f"{server}/api/tops").json()) == ["error"]
