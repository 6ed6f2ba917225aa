"""How large, how many and how long? None of these can change a count."""

from dataclasses import dataclass

from wordstorm.model import limits


@dataclass(frozen=True)
class Tuning:
    piece_bytes: int = limits.PIECE_BYTES
    block_bytes: int = 8 * limits.MIB
    block_pieces: int = 2000
    scrap_seconds: float = 0.5  # for which a small block waits for more, under load
    blocks_in_flight: int = 3
    split_bolts: int = 1
    shares_bolts: bool = False  # with other spouts, so it cannot tell whether they stand idle
    update_bytes: int = 32 * limits.MIB  # of text, after which an update takes no more,
    totals_only_factor: int = 8  # or this many times as much, if it has no postings
    update_seconds: tuple[float, float] = (1.5, 10.0)  # how long updates are held in a backlog
    updates_in_flight: int = 2
    express_bytes: int = 64 * 1024  # the largest file that may pass a backlog
    express_per_second: float = 50
    segment_bytes: int = 2 * limits.MIB  # smaller segments are merged,
    merge_width: int = 4  # once there are so many of about one size
    step_seconds: float = 0.02  # the spout works for this long before it answers Storm
    steady_seconds: float = 0.2  # a file that is being written is read after this much quiet,
    longest_wait_seconds: float = 2.0  # or else after this long
    checkpoint_bytes: int = 32 * 1024  # a larger file that grows is read on from where it ended,
    check_seconds: float = 30.0  # and the rest of it is checked after at least this long
    erase_seconds: float = 3600.0  # from a removal of text until it is erased from disk
    gone_seconds: float = 2.0
    scan_seconds: float = 5.0  # at least; more in a folder that is slow to scan
