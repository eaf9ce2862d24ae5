from pathlib import Path

import pytest

from pipesight_models.evaluation.log import read_log
from pipesight_services.errors import InputError

VIDEOS = [Path("a/H_12.mpg"), Path("a/clean.mp4"), Path("a/twin.mp4"), Path("b/twin.mp4")]


def read(tmp_path, text):
    (tmp_path / "log.csv").write_bytes(text.encode())
    return read_log(tmp_path / "log.csv", VIDEOS)


@pytest.mark.parametrize(
    "text",
    [
        "video,time\nH_12.mpg,75.5\n",
        "\ufeffStreet survey;;\r\n\r\nCode;Time;VIDEO\r\nBAB;00:01:15,5;h_12.MPG\r\n;;\r\n",
        'video\ttime\n"D:\\cctv\\H_12.mpg"\t1:15.5\n',
        "video , time\nH_12 , 75.5 s\n",
        "video,time,remark\nH_12,75.5,pasted\u2028text\n",
    ],
)
def test_a_log_reads_alike_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == {video: [] for video in VIDEOS} | {VIDEOS[0]: [75.5]}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("lost.mpg,1", "line 3: none of the videos are called 'lost.mpg'"),
        ("twin.mp4,1", "line 3: 2 of the videos"),
        ("clean.mp4,00/01/1900", "line 3: '00/01/1900' is not a time"),
        ("clean.mp4,3:74", "line 3: '3:74' is not a time"),
        ("clean.mp4", "line 3: '' is not a time"),
        ("clean.mp4,75,5", "line 3: more cells"),
        ('clean.mp4,"1,250"', "line 3: the comma in '1,250'"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, f"video,time\n\n{row}\n")


@pytest.mark.parametrize("last", ["joint", '"root, fine"'])
def test_a_stray_quote_does_not_swallow_later_rows(tmp_path, last):
    with pytest.raises(InputError, match="line 2: a quoted cell"):
        read(tmp_path, f'video,time,remark\nH_12,5,"crack\nclean,9,{last}\n')


def test_two_time_columns_are_refused(tmp_path):
    with pytest.raises(InputError, match="must each name one column"):
        read(tmp_path, "video,time,Time\nH_12,5,14:30\n")
