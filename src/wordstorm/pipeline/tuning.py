"""How large, how many and how long? None of these can change a count."""

from dataclasses import dataclass

from wordstorm.model import limits


@dataclass(frozen=True)
class Tuning:
    piece_bytes: int = limits.PIECE_BYTES
    block_bytes: int = 4 * limits.MIB
    block_pieces: int = 2000
    block_replaces: int = 32  # earlier blocks, each of which a count bolt must rewrite
    blocks_in_flight: int = 3
    step_seconds: float = 0.05  # the spout works for this long before it answers Storm
    steady_seconds: float = 0.2  # a file that is being written is read after this much quiet,
    longest_wait_seconds: float = 2.0  # or else after this long
    gone_seconds: float = 2.0
    scan_seconds: float = 5.0  # at least; more in a folder that is slow to scan
