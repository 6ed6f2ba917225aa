"""What has the user chosen should become of files? The planner knows this, and no option."""

from dataclasses import dataclass

from wordstorm.model.settings import Settings


@dataclass(frozen=True, slots=True)
class Policy:
    keeps_departed: bool  # a file that has left the folder still counts
    moves_files: bool  # each file is claimed, counted as a new one, and moved on
    gone_seconds: float  # a file that is back within this time was edited
    has_partitions: bool = False


def policy_for(settings: Settings, gone_seconds: float) -> Policy:
    return Policy(
        not settings.mirror, bool(settings.done_dir), gone_seconds, settings.partitions > 1
    )
