"""On the page, every number opens what it counts, and every line its own place."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from playwright.sync_api import expect

from support.browser import card, drawn, is_in_view, row


def records(*each):
    return "".join(json.dumps(it) + "\n" for it in each)


def expect_lines(page, count):
    expect(page.locator("h1")).to_contain_text("Lines of")
    expect(page.locator(".total")).to_have_text(f"{count:,} line{'s' * (count != 1)}")
    expect(page.locator(".lines li")).to_have_count(min(count, 50))


def test_a_line_opens_its_document_at_that_line(pipeline, visit):
    filler = "calm water\n" * 200
    pipeline.settle({"log.txt": "".join(f"{filler}gale number{it}\n" for it in range(1, 61))})
    page = visit(pipeline, "word", word="gale")
    page.locator(".lines li").nth(48).locator("mark").click()
    sought = page.locator(".prose div", has=page.locator("mark.sought"))
    for step, number in [(None, 49), ("Next", 50), ("Next", 51), ("Previous", 50)]:
        if step:
            card(page, "Text").get_by_role("link", name=step).click()
        expect(sought).to_have_text(f"gale number{number}")
        expect(page.locator(".steps")).to_contain_text(f"{number} of 60")
        assert is_in_view(sought)


def test_a_hit_deep_in_a_large_file_opens_there(pipeline, visit):
    pipeline.settle({"large.txt": "calm water\n" * 230_000 + "a Gale at last\n" + "calm\n" * 9000})
    assert "Gale" in pipeline.index.text("large.txt", 3).text
    page = visit(pipeline, "search", query="gale")
    page.get_by_role("link", name="large.txt").click()
    expect(page.locator(".prose mark")).to_have_text(["Gale"])
    assert is_in_view(page.locator(".prose mark"))


def test_marks_are_the_counted_words_in_any_script(pipeline, visit):
    chinese, arabic = "😀 A使用B，可以使用gcc。", "كتب " + "مكتبة يكتبون " * 60 + "كتب"
    pipeline.settle({"zh.txt": chinese, "ar.txt": arabic})
    for name, word in [("zh.txt", "使用"), ("ar.txt", "كتب")]:
        page = visit(pipeline, "word", word=word)
        card(page, "Documents").get_by_role("link", name=name).click()
        expect(page.locator(".prose mark")).to_have_text([word] * 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("asked", "here", "there"),
    [
        ({"glob": "mm/*"}, 792, 415),
        ({"glob": "mm/*", "other": "*a.txt"}, 792, 400),
        ({"glob": "*a.txt", "in": "fs"}, 400, 15),
        ({"part": "folder>m"}, 792, 415),
    ],
)
def test_each_side_of_a_comparison_opens_its_own_lines(pipeline, visit, asked, here, there):
    pipeline.settle(
        {"mm/a.txt": "page " * 792, "fs/a.txt": "page inode " * 400, "fs/b.txt": "page " * 15}
    )
    page = visit(pipeline, "compare", **asked)
    for column, count in [(1, here), (2, there)]:
        row(card(page, "Key words"), "page").get_by_role("link").nth(column).click()
        expect_lines(page, count)
        page.go_back()


def test_a_trend_bar_and_a_collocate_open_those_lines(pipeline, visit):
    texts = {"1950": "gale calm " * 930, "1951": "rain gale rain. " + "x " * 9, "1952": "gale"}
    pipeline.settle(
        {"a.jsonl": records(*({"date": f"{year}-06-01", "text": it} for year, it in texts.items()))}
    )
    page = visit(pipeline, "word", word="gale", by="date", every="year")
    page.get_by_label("Another word").fill("rain")
    page.keyboard.press("Enter")
    for name, count in [("gale, 1950: 930", 930), ("rain, 1951: 2", 2)]:
        page.get_by_role("link", name=name).click()
        expect_lines(page, count)
        page.go_back()
    row(card(page, "Collocates"), "rain").get_by_role("link", name="2", exact=True).click()
    expect_lines(page, 2)
    expect(page.locator(".before .near, .after .near")).to_have_text(["rain", "rain"])


def test_a_name_with_brackets_has_its_own_counts(pipeline, visit):
    pipeline.settle({"report[1].txt": "gale gale", "report1.txt": "gale rain"})
    page = visit(pipeline, "document", name="report[1].txt")
    expect(card(page, "Top words").locator("td")).to_have_text(["gale", "2"])
    card(page, "Top words").get_by_role("link", name="2").click()
    expect_lines(page, 2)
    (pipeline.folder / "report[1].txt").rename(pipeline.folder / "other.txt")
    pipeline.settle()
    expect(page.locator(".error")).to_have_text("there is no document 'report[1].txt'")


def test_a_document_has_its_fields_and_says_where_its_file_has_gone(pipeline, visit):
    pipeline.settle({"a.jsonl": records({"party": "Whig", "text": "gale"})})
    page = visit(pipeline, "lines", word="gale")
    page.locator(".lines a").click()
    expect(row(card(page, "About"), "party")).to_contain_text("Whig")
    (pipeline.folder / "a.jsonl").rename(pipeline.folder / "b.jsonl")
    pipeline.settle()
    page.get_by_role("link", name="b.jsonl:1").click()
    expect(page.locator(".prose mark")).to_have_text("gale")
    (pipeline.folder / "b.jsonl").unlink()
    pipeline.settle()
    expect(page.locator("main")).to_contain_text("Its file has left the folder")


def test_a_stop_word_that_is_typed_is_counted_and_a_pattern_lists_its_forms(pipeline, visit):
    pipeline.settle({"a.txt": "the gale, then the thaw. The thaw, the gale, the gale"})
    page = visit(pipeline, "word", word="the", stop_words="lucene")
    expect(page.locator(".figure")).to_have_text("5")
    visit(pipeline, "word", word="the th*|gale", stop_words="lucene")
    expect(card(page, "Forms found").locator("td")).to_have_text(["the gale", "3", "the thaw", "2"])
    expect(card(page, "Count")).to_contain_text("th* stands for no stop word")


@pytest.mark.slow
def test_130000_lines_come_a_page_at_a_time(pipeline, visit):
    pipeline.settle({"a.txt": "".join(f"gale n{it}\n" for it in range(1, 130_001))})
    page = visit(pipeline, "lines", word="gale")
    expect_lines(page, 130_000)
    page.get_by_role("link", name="Last").click()
    expect(page.locator(".pager")).to_contain_text("129,951–130,000 of 130,000")
    expect(page.locator(".after").last).to_have_text("n130000")
    page.get_by_label("Page", exact=True).press("ControlOrMeta+a")
    page.keyboard.type("1000")
    page.keyboard.press("Enter")
    expect(page.locator(".after").first).to_contain_text("n49951 gale")
    download = card(page, "In context").get_by_role("link", name="CSV").evaluate("it => it.href")
    assert requests.get(download).text.count('"gale"') == 130_000


AWKWARD = {
    "north/a.txt": "why? whys * * java.io io don't donʼt café cafe\nwhy? the end",
    "north/b.jsonl": records(
        {"id": "same", "party": "a|b", "date": "1950-06-01", "text": "why? the end"},
        {"id": "same", "party": "a", "date": "1960-06-01", "text": "why? why? io"},
        {"id": "r[1]", "party": "1.0", "date": "1960-06-01", "text": "whys why? café"},
        {"id": "r1", "party": "1", "date": "1970-06-01", "text": "why? the * end"},
    ),
    "north/empty.txt": "",
    "south/c.txt": "why? not",
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "filter"),
    [
        ("whitespace", {}),
        ("unicode", {"in": "north", "match": "loose", "stop_words": "lucene", "by": "date"}),
    ],
)
def test_every_number_opens_as_many_rows_and_every_link_has_the_filter(start, visit, words, filter):
    (pipeline := start(words=words)).settle(AWKWARD)
    pipeline.settle({"north/late.txt": "gale why? java.io"})
    numbers = {}
    for view, own in [
        ("", {}),
        ("word", {"word": "why*", "group": "party"}),
        ("word", {"word": 'the|"the end"|"why? *"'}),
        ("ngrams", {"size": 1}),
        ("ngrams", {"size": 2, "min_count": 2}),
        ("compare", {"part": "party===a|b"}),
        ("documents", {}),
        ("document", {"name": "north/b.jsonl"}),
    ]:
        page = visit(pipeline, view, **own, **filter)
        expect(page.locator(".tiles", has_text="…")).to_have_count(0)
        for href, text in page.locator("main a, header a").evaluate_all(
            "all => all.map(it => [it.href, it.title.match(/: (\\d+)/)?.[1] ?? it.text])"
        ):
            carried = parse_qs(urlsplit(href).query)
            assert all(carried[it] == [value] for it, value in filter.items()), href
            assert carried["index"] == [pipeline.name]
            assert "/api/" not in href or requests.get(href).ok
            if found := re.fullmatch(r"(\d+)( documents?| counted)?", text):
                numbers[href] = found[1]
    assert len(numbers) > 40
    for href, number in numbers.items():
        page.evaluate("url => dispatchEvent(new CustomEvent('go', {detail: url}))", href)
        assert drawn(page).locator(".total").inner_text().split()[0] == number, href
