"""How quickly is the page drawn on a million records, and what do open pages cost?"""

import statistics
import time
from pathlib import Path

import psutil
import requests
from playwright.sync_api import Page, expect, sync_playwright

import corpora
import records
from live import INDEX, Live
from measures import Figures, timed
from support.browser import drawn, launch
from support.commands import serving

LAPS, OVERVIEWS = 5, 20
VIEWS = (
    "",
    "?stop_words=en&where=year>=2020",
    "word?word=kernel&word=driver&by=date&group=year",
    "word?word=the",
    "word?word=kernel *",
    "lines?word=the&kwic_from=1000000",
    "lines?word=kernel&sort=R1",
    "ngrams?size=1",
    "ngrams?size=2",
    "search?query=kernel",
    "compare?part=year===2010",
    "documents",
    "document?name=in/part3.jsonl&word=the&at=1000000",
    "files",
    "records",
)
# Notes the time of the first paint after every card and every tile has its answer.
STOPWATCH = """
new MutationObserver((_, observer) => {
  const isWaiting = document.querySelector("[aria-busy=true]")
    || document.querySelector(".tiles")?.textContent.includes("…");
  if (isWaiting || !document.querySelector(".filters")) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => (window.drawnAt = performance.now())));
}).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
"""
ANSWERS = """performance.getEntriesByType("resource")
  .filter(it => /api\\/(?!pulse|fields|values)/.test(it.name))
  .map(it => [it.name, it.responseEnd])"""


def _load(page: Page, url: str, live: Live) -> dict[str, float]:
    """Seconds from the start of a page load. The server can use no answer that it had before."""

    def outdate() -> None:
        live.client.hincrby(f"wordstorm:{{{INDEX}}}:stats", "version")

    outdate()
    page.goto(url)
    drawn_at = page.wait_for_function("() => window.drawnAt", polling=200).json_value() / 1000
    answers = dict(page.evaluate(ANSWERS))
    assert not page.locator(".error").count(), url
    page.goto("about:blank")
    time.sleep(0.6)
    outdate()
    alone = max(timed(lambda it=it: requests.get(it).raise_for_status()) for it in answers)
    answered = max(answers.values()) / 1000
    return {"alone": alone, "answered": answered, "drawn": drawn_at, "after": drawn_at - answered}


def views(corpus: Path, scratch: Path) -> Figures:
    found: Figures = {}
    with Live(scratch, "--compact") as live, sync_playwright() as playwright:
        records.count(live, corpora.records(corpus, scratch / "records"))
        page = launch(playwright, "chromium").new_page()
        page.add_init_script(STOPWATCH)
        with serving(live.commands, "serve") as served:
            for view in VIEWS:
                laps = [_load(page, f"{served.address}/{view}", live) for _ in range(LAPS)]
                found[view] = {it: statistics.median(lap[it] for lap in laps) for it in laps[0]}
    return found


def _backlog(million: Path, scratch: Path, pages: int) -> tuple[float, float, float]:
    """Return the seconds that it lasts, and the processor seconds of the server and of Redis."""

    def server_seconds() -> float:
        workers = sum(sum(it.cpu_times()[:2]) for it in served.children())
        return workers + sum(served.cpu_times()[:4])

    scratch.mkdir()
    with (
        Live(scratch, "--compact") as live,
        serving(live.commands, "serve") as served,
        sync_playwright() as playwright,
    ):
        browser, staged = launch(playwright, "chromium"), corpora.copy(million, scratch / "staged")
        opened = [browser.new_page() for _ in range(pages)]
        for page in opened:
            page.goto(served.link)
            drawn(page)
        redis = psutil.Process(live.client.info()["process_id"])
        before = server_seconds(), sum(redis.cpu_times()[:2])
        seconds = live.count(staged)
        after = server_seconds(), sum(redis.cpu_times()[:2])
        for page in opened:
            expect(page.locator(".bars .count").first).to_have_text(
                f"{live.index.top(1)[0].count:,}"
            )
    return seconds, after[0] - before[0], after[1] - before[1]


def overviews(corpus: Path, scratch: Path, laps: int) -> Figures:
    """Redis counts meanwhile, so its share is what it takes beyond a backlog with no page open."""
    million, cores = corpora.records(corpus, scratch / "records"), []
    for lap in range(laps):
        *_, unwatched = _backlog(million, scratch / f"{lap}-unwatched", 0)
        seconds, server, redis = _backlog(million, scratch / f"{lap}-watched", OVERVIEWS)
        cores.append((server / seconds, (redis - unwatched) / seconds, seconds))
    medians = map(statistics.median, zip(*cores, strict=True))
    return dict(zip(("server", "redis", "seconds"), medians, strict=True)) | {"laps": cores}
