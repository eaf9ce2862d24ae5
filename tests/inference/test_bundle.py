import json
import shutil

import pytest

from pipesight_models.export.assemble import join_bundles
from pipesight_services.errors import BundleError
from pipesight_services.inference.bundle import Bundle, starter_folder


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(starter_folder(), tmp_path / "bundle")


def edit(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_the_starter_bundle_is_whole_small_and_states_its_terms():
    bundle = Bundle.open()
    parts = bundle.manifest.parts().values()
    assert sum(len(bundle.read(name)) for part in parts for name in part.files) < 50e6
    assert len(parts) == 3
    for part in parts:
        assert part.accuracy
        assert any("non-commercial" in source.terms for source in part.trained_on)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "manifest.json").unlink(), "is not a bundle"),
        (lambda folder: (folder / "manifest.json").write_text("{"), "is not JSON"),
        (lambda folder: (folder / "localizer.onnx").write_bytes(b"cut"), "does not match its hash"),
        (lambda folder: (folder / "localizer.onnx").unlink(), "localizer.onnx: No such file"),
        (lambda folder: edit(folder, lambda m: m.update(format_version=2)), "has format 2"),
        (lambda folder: edit(folder, lambda m: m["detector"].update(confidense=1)), "detector.confidense"),
        (lambda folder: edit(folder, lambda m: m.pop("localizer")), "has no localizer"),
        (lambda folder: edit(folder, lambda m: m["features"]["files"].popitem()), "from other features"),
    ],
)
def test_damage_is_named(folder, tmp_path, damage, cause):
    damage(folder)
    with pytest.raises(BundleError, match=cause):
        join_bundles(tmp_path / "joined", "joined", Bundle.open(), Bundle.open(folder))


def test_the_id_changes_with_a_threshold(folder):
    assert Bundle.open(folder).id == Bundle.open().id
    edit(folder, lambda manifest: manifest["detector"].update(confidence=0.123))
    assert Bundle.open(folder).id != Bundle.open().id


def test_a_folder_of_other_files_is_not_written_over(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(BundleError, match="not empty"):
        join_bundles(tmp_path, "mine", Bundle.open(), Bundle.open())
