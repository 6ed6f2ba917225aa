"""A parser that hangs, swells, crashes or is killed harms nothing but its own file."""

import signal
import threading
import time
import zipfile

import psutil
import pytest

from support.commands import descendants
from support.waiting import until
from wordstorm.model.errors import BadFileError

# Each paragraph makes the parser open all the bold elements again.
SWELLING = "".join(f"<p><b id={n}>" for n in range(30_000))
# Each tag makes it look through all the open ones.
SLOW = "<div>" * 150_000 + "</li>" * 150_000


def when_a_parser_is_busy(action):
    def busy():
        children = descendants(psutil.Process(), "formats.child")
        return next(
            (it for it in children if it.cpu_percent(0.3) > 10 and it.status() == "running"), None
        )

    thread = threading.Thread(target=lambda: action(until(busy)))
    thread.start()
    return thread


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "reason"),
    [(SWELLING, "2,048 MiB of memory"), (SLOW, "17 s of the processor")],
    ids=["swells", "hangs"],
)
def test_a_page_past_a_limit_fails_alone_and_is_not_sent_again(pipeline, page, reason):
    pipeline.write({"a.html": "<p>before", "b.html": page, "c.html": "<p>after"})
    time.sleep(0.5)  # so that all three are steady, and go in one block
    (block,) = pipeline.next_tasks("block")
    bolt, has_timed_out = threading.Thread(target=pipeline.split, args=[block]), False
    bolt.start()
    while bolt.is_alive():
        assert pipeline.step() == []
        if not has_timed_out and pipeline.client.exists(pipeline.keys.at_work(block.task)):
            pipeline.spout.on_ack_or_fail(block.task)  # as Storm does when a tuple takes long
            has_timed_out = True
        bolt.join(0.1)
    if not has_timed_out:
        pipeline.spout.on_ack_or_fail(block.task)
    pipeline.settle()
    assert pipeline.states() == {"a.html": "counted", "b.html": "failed", "c.html": "counted"}
    assert reason in pipeline.reason("b.html")
    assert pipeline.totals() == {"before": 1, "after": 1}
    assert pipeline.index.status().replays == 0


def test_a_parser_that_is_killed_from_outside_leaves_the_last_counts(pipeline):
    pipeline.settle({"a.html": "<p>old"})
    pipeline.write({"a.html": SLOW})
    (block,) = pipeline.next_tasks("block")
    killing = when_a_parser_is_busy(psutil.Process.kill)
    pipeline.deliver(block)
    killing.join()
    pipeline.step()
    assert (pipeline.states(), pipeline.totals()) == ({"a.html": "waiting"}, {"old": 1})
    pipeline.write({"a.html": "<p>new"})
    pipeline.check({"a.html": "new"})


def test_a_crash_fails_a_file_only_if_it_happens_in_a_new_process(read, words):
    def crash_twice(child):
        child.send_signal(signal.SIGSEGV)
        until(lambda: not child.is_running())
        when_a_parser_is_busy(lambda it: it.send_signal(signal.SIGSEGV)).join()

    assert words("a.html", "<p>used") == "used"
    crashing = when_a_parser_is_busy(crash_twice)
    with pytest.raises(BadFileError, match="crashes its parser"):
        read("a.html", SLOW)
    crashing.join()


def test_a_small_zip_file_cannot_hold_endless_text(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
        bomb.writestr("content.xml", f"<d><body><p>{'a ' * 40_000_000}</p></body></d>")
    with pytest.raises(BadFileError, match="64 MiB of text"):
        read("a.odt", (tmp_path / "bomb").read_bytes())
