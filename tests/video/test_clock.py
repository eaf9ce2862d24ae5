import pytest

from pipesight_services.video.clock import Clock, Decoded, without_stray_stamps


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        pytest.param([900, 900.1, 903], [0, 0.1, 3], id="late start"),
        pytest.param([None, None, None], [0, 0.1, 0.2], id="absent"),
        pytest.param([5, 5.1, 5.2, 0, 0.1], [0, 0.1, 0.2, 0.3, 0.4], id="restart"),
        pytest.param([0, 0.1, 0.1, 0.3, 0.4], [0, 0.1, 0.2, 0.3, 0.4], id="repeat"),
        pytest.param([7] * 20, [index / 10 for index in range(20)], id="stuck"),
        pytest.param([0, 0.1, 80, 0.3, 0.4], [0, 0.1, 0.2, 0.3, 0.4], id="stray ahead"),
        pytest.param([50, 50.1, 2, 50.3, 50.4], [0, 0.1, 0.2, 0.3, 0.4], id="stray behind"),
        pytest.param([0, 0.1, 30, 30.1], [0, 0.1, 30, 30.1], id="hole"),
        pytest.param([0, 0.1, 9000, 9000.1], [0, 0.1, 0.2, 0.3], id="leap"),
    ],
)
def test_times_follow_the_stamps_that_make_sense(stamps, times):
    clock = Clock(period=0.1, may_jump=True)
    frames = without_stray_stamps(Decoded(None, stamp, sound=True, follows_loss=False) for stamp in stamps)
    assert [clock.advance(frame.stamp) for frame in frames] == pytest.approx(times)
