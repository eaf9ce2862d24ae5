import cv2

from pipesight_models.simulation import SurveySettings, write_stills
from pipesight_models.stills.dataset import read_stills
from pipesight_models.stills.duplicates import near_duplicates


def test_resaved_copies_across_the_splits_are_found_and_other_pictures_are_not(tmp_path):
    write_stills(tmp_path, 8, 0, SurveySettings())
    first, second, *others = sorted((tmp_path / "images/train").iterdir())
    (val := tmp_path / "images/val").mkdir()
    cv2.imwrite(str(val / "smaller.jpg"), cv2.resize(cv2.imread(str(first)), (300, 240)))
    cv2.imwrite(str(val / "mirrored.png"), cv2.convertScaleAbs(cv2.imread(str(second))[:, ::-1], alpha=0.9))
    others[-1].rename(val / "other.jpg")
    found = near_duplicates(read_stills([tmp_path]))
    assert {(pair.val.name, pair.train) for pair in found} == {
        ("smaller.jpg", first),
        ("mirrored.png", second),
    }
