import json
import shutil

import pytest

from pipesight_models.export.assemble import join_bundles
from pipesight_services.errors import BundleError
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle, sha256, starter_folder
from pipesight_services.inference.choices import BackendName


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
        (lambda folder: (folder / "manifest.json").write_text("[" * 100_000), "is not JSON"),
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


@pytest.mark.parametrize(
    ("part", "field", "value"),
    [
        ("detector", "labels", ["rupture"]),
        ("features", "labels", ["rupture"]),
        ("detector", "input_size", [64, 64]),
        ("detector", "input_size", [100_000, 100_000]),
        ("localizer", "window", 10**9),
        ("localizer", "calibration", [float("nan"), 0]),
        ("localizer", "score_thresholds", [10, 20]),
        ("localizer", "flank_share", float("inf")),
        ("localizer", "soft_nms_sigma", 0),
    ],
)
def test_a_setting_that_would_lose_findings_or_fill_memory_is_named(tmp_path, part, field, value):
    shutil.copy(starter_folder() / "manifest.json", tmp_path)
    edit(tmp_path, lambda manifest: manifest[part].update({field: value}))
    with pytest.raises(BundleError, match=field):
        list(map(Bundle.open(tmp_path).self_test, Bundle.open().networks()))


@pytest.mark.parametrize("backend", [BackendName.OPENVINO, BackendName.ONNXRUNTIME])
def test_a_network_that_was_cut_before_it_was_hashed_is_refused_in_one_line(tmp_path, backend):
    cut = Bundle.open().read("refiner.onnx")[:100_000]
    (tmp_path / "refiner.onnx").write_bytes(cut)
    shutil.copy(starter_folder() / "manifest.json", tmp_path)
    edit(tmp_path, lambda manifest: manifest["localizer"]["files"].update({"refiner.onnx": sha256(cut)}))
    with pytest.raises(BundleError, match=r"\A.*cannot run refiner.onnx: .+\Z"):
        open_backend(Bundle.open(tmp_path), backend).load("refiner")


def test_the_id_changes_with_a_threshold_and_not_with_the_order_of_keys(folder):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()), sort_keys=True))
    assert Bundle.open(folder).id == Bundle.open().id
    edit(folder, lambda manifest: manifest["detector"].update(confidence=0.123))
    assert Bundle.open(folder).id != Bundle.open().id


def test_a_folder_of_other_files_is_not_written_over(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(BundleError, match="not empty"):
        join_bundles(tmp_path, "mine", Bundle.open(), Bundle.open())
