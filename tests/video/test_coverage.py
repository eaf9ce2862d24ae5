import random
from itertools import pairwise

import pytest

from pipesight_services.video.coverage import Coverage, Gap, GapReason, measure_coverage

BLACK, UNDECODABLE = GapReason.BLACK, GapReason.UNDECODABLE


@pytest.mark.parametrize(
    ("duration", "gaps", "expected"),
    [
        (10, [], Coverage(1.0, ())),
        (0, [], Coverage(0.0, ())),
        (10, [Gap(-5, 50, BLACK)], Coverage(0.0, (Gap(0, 10, BLACK),))),
        (10, [Gap(3, 3, BLACK), Gap(10, 12, BLACK)], Coverage(1.0, ())),
        (10, [Gap(2, 4, BLACK), Gap(0, 2, BLACK)], Coverage(0.6, (Gap(0, 4, BLACK),))),
        (
            10,
            [Gap(0, 5, BLACK), Gap(2, 3, UNDECODABLE)],
            Coverage(0.5, (Gap(0, 2, BLACK), Gap(2, 3, UNDECODABLE), Gap(3, 5, BLACK))),
        ),
    ],
)
def test_known_cases(duration, gaps, expected):
    assert measure_coverage(duration, gaps) == expected


def reasons_at(time, gaps):
    return {gap.reason for gap in gaps if gap.start <= time < gap.end}


def test_random_gaps_are_merged_without_gain_or_loss():
    rng = random.Random(0)
    for _ in range(300):
        gaps = [
            Gap(start := rng.randint(-3, 33), start + rng.randint(-1, 9), rng.choice(list(GapReason)))
            for _ in range(rng.randint(0, 10))
        ]
        coverage = measure_coverage(30, gaps)

        unseen = [second for second in range(30) if reasons_at(second, gaps)]
        assert coverage.seen_fraction == pytest.approx(1 - len(unseen) / 30)
        assert unseen == [second for second in range(-5, 45) if reasons_at(second, coverage.gaps)]
        assert all(reasons_at(second, coverage.gaps) <= reasons_at(second, gaps) for second in unseen)
        for first, second in pairwise(coverage.gaps):
            assert first.end < second.start or (first.end == second.start and first.reason != second.reason)
        assert measure_coverage(30, reversed(gaps)) == measure_coverage(30, coverage.gaps) == coverage
