import os
import shutil
import wave

import av
import numpy as np
import PIL.Image
import pytest

from archive_forms import Form
from pipesight_services.errors import InputError
from pipesight_services.video.reader import VideoReader


def assert_refused(path, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        VideoReader(path)
    assert path.name not in str(refusal.value)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("name", ["a.mp4", "a.mpg", "a.h264", "a.txt"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"Inspection notes\n" * 500, "not a video|no picture")],
    ids=["empty", "text"],
)
def test_what_is_not_video_is_refused_quietly(name, content, cause, tmp_path, capfd):
    (tmp_path / name).write_bytes(content)
    assert_refused(tmp_path / name, cause)
    assert capfd.readouterr().err == ""


def test_missing_files_folders_and_pipes_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe.mp4")
    assert_refused(tmp_path / "absent.mp4", "No such file")
    assert_refused(tmp_path, "not a regular file")
    assert_refused(tmp_path / "pipe.mp4", "not a regular file")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF"])
def test_a_still_is_refused(kind, tmp_path):
    PIL.Image.new("RGB", (64, 48)).save(tmp_path / "still.mp4", kind)
    assert_refused(tmp_path / "still.mp4", "not a video")


def test_audio_alone_is_refused(tmp_path):
    with wave.open(str(tmp_path / "wave.avi"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    with av.open(tmp_path / "sound.mp4", "w") as out, av.open(tmp_path / "wave.avi") as sound:
        stream = out.add_stream("aac", rate=8000)
        for frame in [*sound.decode(), None]:
            out.mux(stream.encode(frame))
    assert_refused(tmp_path / "wave.avi", "not a video")
    assert_refused(tmp_path / "sound.mp4", "no video track")


def test_an_mp4_without_its_index_is_refused(clip, tmp_path):
    data = clip.path.read_bytes()
    (tmp_path / "cut.mp4").write_bytes(data[: data.rindex(b"moov") - 4])
    assert_refused(tmp_path / "cut.mp4", "moov")


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8", "list.ffconcat"])
@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:12\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:12,\nother.mp4\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls"],
)
def test_a_playlist_is_not_followed(name, playlist, clip, tmp_path):
    shutil.copy(clip.path, tmp_path / "other.mp4")
    (tmp_path / name).write_text(playlist)
    assert_refused(tmp_path / name, "not a video")


def test_a_relative_name_with_a_colon_is_a_file(clip, read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clip.path, "concat:a.mp4")
    _, samples = read((tmp_path / "concat:a.mp4").relative_to(tmp_path))
    assert len(samples) == 36


@pytest.mark.parametrize("name", ["huge.mp4", "huge.ts"])
def test_too_large_a_picture_is_refused(name, tmp_path):
    frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
    form = Form(name, options={"crf": "40", "preset": "ultrafast"}, size=(4400, 4000))
    assert_refused(form.save([(0, 0.04, frame)], tmp_path), "4096x4096")


def test_too_long_a_video_is_refused(tmp_path):
    frame = av.VideoFrame.from_ndarray(np.zeros((48, 48, 3), np.uint8))
    assert_refused(Form("long.mkv", spacings=(3600,)).save([(0, 25 * 3600, frame)], tmp_path), "24 hours")
