"""New small files share one job, and each must still come out as it would alone."""

import gzip
import time

import pytest

from support import oracle
from support.interruptions import before_next
from wordstorm.pipeline.tasks import decode_block
from wordstorm.source import small_files
from wordstorm.store.segments import read_task

PLAIN = {f"{n}.txt": f"plain {n}" for n in range(5)}


def block_of_new_files(pipeline, files):
    """Return the block that takes them all, undelivered."""
    pipeline.write(files)
    time.sleep(0.25)  # so that all are steady
    (block,) = pipeline.next_tasks("block")
    return block


def test_new_files_go_to_a_bolt_as_they_are(start):
    pipeline, latin = start(events=False), "Où est le café, à côté de l'hôtel ?\r\n" * 20
    block = block_of_new_files(pipeline, PLAIN | {"latin.txt": latin.encode("cp1252")})
    pieces = decode_block(read_task(pipeline.store, pipeline.keys, block.task)).pieces()
    assert {it.raw.data for it in pieces} == {it.read_bytes() for it in pipeline.folder.iterdir()}
    pipeline.deliver(block)
    pipeline.check(PLAIN | {"latin.txt": latin})


def test_odd_files_in_a_batch_get_their_own_receipts(start):
    pipeline = start(events=False)
    odd = {
        "program.txt": b"\x7fELF\0\0\0",
        "packed.txt": gzip.compress(b"unpacked"),
        "mailbox.txt": "From a@b.example Thu Jan  1 00:00:00 2026\nFrom: a@b.example\n\nposted\n",
        "word.txt": "x" * 200_000,
        "empty.txt": "",
    }
    pipeline.deliver(block_of_new_files(pipeline, PLAIN | odd))
    pipeline.settle()
    assert pipeline.states() == dict.fromkeys(PLAIN | odd, "counted") | {
        "program.txt": "skipped",
        "word.txt": "failed",
    }
    texts = PLAIN | {"packed.txt": "unpacked", "mailbox.txt": "posted"}
    assert pipeline.totals() == oracle.totals_of(oracle.postings_of(texts))


@pytest.mark.parametrize("events", [True, False])
def test_files_may_change_while_their_batch_is_on_its_way(start, events):
    pipeline = start(events=events, mirror=True)
    block = block_of_new_files(pipeline, PLAIN)
    (pipeline.folder / "0.txt").unlink()
    (pipeline.folder / "1.txt").rename(pipeline.folder / "moved.txt")
    pipeline.write({"2.txt": "edited", "3.txt": "plain 3 and more"})
    pipeline.run_for(1)
    pipeline.deliver(block)
    pipeline.check(
        {"moved.txt": "plain 1", "2.txt": "edited", "3.txt": "plain 3 and more", "4.txt": "plain 4"}
    )


def test_a_file_that_changes_between_its_status_and_its_reading_is_read_again(start):
    pipeline = start(events=False)
    with before_next(small_files, "_read", lambda: pipeline.write({"a.txt": "a longer text"})):
        pipeline.deliver(block_of_new_files(pipeline, {"a.txt": "short"}))
    assert pipeline.texts_sent == [b"a longer text"]
    pipeline.check({"a.txt": "a longer text"})
