import csv
from collections import Counter
from pathlib import Path

import pytest

from pipesight_models.evaluation.codes import is_note
from pipesight_models.evaluation.log import LogSource, read_log
from pipesight_services.errors import InputError

NAMES = ["a/H_12.mpg", "a/H_12~G.mpg", "a/0007.mp4", "a/twin.mp4", "b/twin.mp4", "a/Mu\u0308hlweg 1.2.avi"]
VIDEOS = [Path(name) for name in NAMES]
H_12, H_12_BACK, SEVEN = VIDEOS[:3]
PACP = "ConditionID,InspectionID,Distance,Counter,PACP_Code,Continuous,VCR_Time\n"


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", **options):
        (tmp_path / "log.csv").write_bytes(text.encode(saved_as))
        said = []
        log = read_log(LogSource(tmp_path / "log.csv", **options), VIDEOS, said.append)
        assert set(log.problems) <= set(said)
        return log

    return read


def times(log):
    return {video: [one.time for one in own.defects] for video, own in log.videos.items()}


@pytest.mark.parametrize(
    "text",
    [
        "video,time\nH_12.mpg,75\n",
        "\ufeffStreet survey;;\r\n\r\nCode;Time;VIDEO\r\nBAB;00:01:15,0;h_12.MPG\r\n;;\r\nBCE;99;H_12\r\n",
        'File name\tTime (s)\n"D:\\cctv\\H_12.mp4"\t1:15\n',
        "video , time\nH_12 , 75 s\n",
        "video,time,remark\nH_12,75,pasted\u2028text\n",
        "Videodatei;Timecode;InspektionsKode\nH_12.mpg;00011510;BAB\n",
        PACP + "1,H_12,0,0,AMH,,\n2,H_12,0,,MWL,,\n3,H_12,35.1,75,RFJ,,\n",
        PACP + "3,H_12,35.1,1875,RFJ,,000115\n",
        PACP + "3,H_12,35.1,1875,RFJ,,115\n",
    ],
)
def test_a_log_reads_alike_however_it_was_saved(read, text):
    log = read(text)
    assert (times(log), log.problems) == ({H_12: [75]}, [])


@pytest.mark.parametrize(
    ("name", "index"),
    [("7", 2), ("7.0", 2), ("h_12~g", 1), ("b\\twin.mp4", 4), ("x/a/twin.mp4", 3), ("Mühlweg 1.2", 5)],
)
def test_a_video_is_found_by_the_name_that_people_write(read, name, index):
    assert times(read(f"video,time\n{name},5\n")) == {VIDEOS[index]: [5]}


@pytest.mark.parametrize(
    ("row", "cause", "doubted"),
    [
        ("lost.mpg,1", "line 3: no video is called 'lost.mpg'", False),
        (",1", "line 3: no video is called ''", False),
        ("twin.mp4,1", "line 3: 'twin.mp4' may be a/twin.mp4 or b/twin.mp4", False),
        ("H_12,00/01/1900", "line 3: '00/01/1900' is not a time", True),
        ("H_12,3:74", "line 3: '3:74' is not a time", True),
        ("H_12", "line 3: it has no time", True),
        ("H_12,75,5", "line 3: more cells", True),
        ('H_12,"1,250"', "line 3: the comma in '1,250'", True),
    ],
)
def test_a_bad_row_is_named_and_the_rest_is_read(read, row, cause, doubted):
    log = read(f"video,time\n\n{row}\nH_12,9\n")
    [problem] = log.problems
    assert cause in problem
    assert times(log) == {H_12: [9]}
    assert log.videos[H_12].complete is not doubted


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('video,time,remark\nH_12,5,"crack\n7,9,joint\n', "line 2: a quoted cell"),
        ("video,time,Time\nH_12,5,14:30\n", "must each name one column"),
        ("video,time\nlost,5\n", "no row names one of the videos"),
        ("video,distance\nH_12,5\n", "no header row"),
    ],
)
def test_a_log_that_cannot_be_trusted_is_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(read, encoding):
    text = "video;time;code\nMühlweg 1.2.avi;5;Riß\n"
    with pytest.raises(InputError, match="--encoding"):
        read(text, encoding)
    assert read(text, encoding, encoding=encoding).videos[VIDEOS[5]].defects[0].code == "Riß"


def test_a_point_among_decimal_commas_may_mark_thousands(read):
    assert times(read("video;time\n7;1.290\n")) == {SEVEN: [1.29]}
    assert "line 2: the point in '1.290'" in read("video;time\n7;1.290\n7;12,5\n").problems[0]


def test_a_row_without_a_video_may_belong_to_the_one_above(read):
    assert not read("video,time\n7,5\n,9\n").videos[SEVEN].complete


def test_times_can_be_shifted_or_counted_from_each_videos_first_row(read):
    text = "video,time,code\nH_12,2:25:00,BAB\nH_12,2:24:13,BCD\n7,3:00:00,BCD\n7,3:00:30,BBA\n"
    assert times(read(text, offset=-8640)) == {H_12: [60], SEVEN: [2190]}
    assert times(read(text, offset=None)) == {H_12: [47], SEVEN: [30]}


NOTES = "AMH|amh|MWL|MGO|MSA|MMC|LL|LRD|RPP|BCD|BCE XP|BDDB|BDA|AEC|AMH - Manhole|MH 12|Start manhole MH-104"
NOTES += "|water level 10%|End of survey|Survey abandoned|Upstream Manhole|no defects|clean|Rohranfang|检查井"
DEFECTS = "|RFJ|MWLS|MM|MB|LFD|RPPD|TFA|B|AJ|BAB|BCA|BAJ B|lateral|unclassified|crack near manhole|MH cracked"
DEFECTS += "|Am Scheitel Riss|water running in|12|破裂"


def test_only_known_notes_are_not_defects():
    assert [code for code in NOTES.split("|") if not is_note(code)] == []
    assert [code for code in DEFECTS.split("|") if is_note(code)] == []


def test_a_video_with_only_notes_is_logged_as_clean(read):
    log = read("video,time,code\nH_12,,clean\n7,4,tfa\n", ignored_codes=("TFA",))
    assert (times(log), log.problems) == ({H_12: [], SEVEN: []}, [])


@pytest.mark.parametrize(("start", "end"), [("S01", "F01"), ("A1", "B1"), ("s1", "F01"), ("A", "B")])
def test_a_continuous_pair_is_one_defect(read, start, end):
    log = read(PACP + f"1,7,0,90,IS,{end},\n2,7,0,30,IS,{start},\n3,7,0,50,CC,,\n4,H_12,0,9,IS,{end},\n")
    assert [(one.time, one.until) for one in log.videos[SEVEN].defects] == [(30, 90), (50, 50)]
    assert times(log)[H_12] == [9]
    assert "line 5: continuous defect" in log.problems[0]


def test_a_continuous_defect_without_an_end_is_kept_and_named(read):
    log = read(PACP + "1,7,0,30,IS,S01,\n")
    assert times(log) == {SEVEN: [30]}
    assert "line 2: a continuous defect never ends" in log.problems[0]


def test_pipes_come_from_the_column_or_else_the_name(read):
    pipes = read("video,time\n7,1\n").pipes
    assert pipes[H_12] == pipes[H_12_BACK] != pipes[SEVEN]
    pipes = read("video,time,pipe\n7,1,North\nH_12,1,north\n").pipes
    assert pipes[H_12] == pipes[H_12_BACK] == pipes[SEVEN] != pipes[VIDEOS[3]]


def test_a_video_table_gives_inspections_their_videos(read, tmp_path):
    (tmp_path / "media.csv").write_text("InspectionID,Video_Name,Pipe_Segment_Reference\n7,H_12~G.mpg,P4\n")
    log = read(PACP + "1,7,0,30,CC,,\n", video_table=tmp_path / "media.csv")
    assert (times(log), log.pipes[H_12]) == ({H_12_BACK: [30]}, "p4")


def test_every_row_of_a_real_pacp_table_is_accounted_for(real_data):
    path = real_data / "standards/pacp-conditions.csv"
    rows = list(csv.DictReader(path.read_text().splitlines()))
    videos = [Path(f"{name}.mpg") for name in {row["InspectionID"] for row in rows}]
    log = read_log(LogSource(path), videos, lambda line: None)
    notes = {"AMH", "MWL", "MMC", "MGO", "MSA", "MCU", "RPP", "RPR"}
    defects = [row for row in rows if row["PACP_Code"] not in notes and row["Continuous"] != "F01"]
    entries = [entry for own in log.videos.values() for entry in own.defects]
    assert Counter(one.code for one in entries) == Counter(r["PACP_Code"] for r in defects if r["Counter"])
    assert len(log.problems) == sum(not row["Counter"] for row in defects) > 0
    assert sorted(one.until - one.time for one in entries if one.until > one.time) == [106, 272, 332]


def test_the_summary_counts_a_code_once_in_any_letter_case(tmp_path):
    path, said = tmp_path / "log.csv", []
    codes = ["cc", "CC", "CC", "RFJ", "MWL", "mwl"]
    path.write_text("video,time,code\n" + "".join(f"H_12,{9 * i},{code}\n" for i, code in enumerate(codes)))
    read_log(LogSource(path), VIDEOS, said.append)

    assert said == [f"{path}: 4 defects in 1 videos (CC 3, RFJ 1)", f"{path}: 2 rows are not defects (MWL 2)"]
