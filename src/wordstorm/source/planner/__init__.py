"""What has happened in the folder? `plan` decides, by content first and by name second.

It reads no file and changes nothing. It is given records, a listing, what events said and a policy,
and it returns steps, which pipeline/commit/lifecycle.py performs.
"""

from wordstorm.source.planner.absent import plan_absent
from wordstorm.source.planner.cases import Absent, Present, Step
from wordstorm.source.planner.present import plan_present
from wordstorm.source.policy import Policy


def plan(case: Present | Absent, policy: Policy) -> list[Step]:
    return plan_present(case, policy) if isinstance(case, Present) else plan_absent(case, policy)
