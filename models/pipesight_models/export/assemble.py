"""Writing bundles."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from pipesight_models.export.self_tests import record_self_test
from pipesight_services.errors import BundleError
from pipesight_services.inference.bundle import MANIFEST_NAME, Bundle, sha256
from pipesight_services.inference.manifest import Manifest, Part

PackedPart = tuple[Part, Mapping[str, bytes]]
"""A part of a manifest, and its files by name."""


def packed_parts(bundle: Bundle, names: Sequence[str] | None = None) -> dict[str, PackedPart]:
    parts = bundle.manifest.parts()
    if missing := [name for name in names or () if name not in parts]:
        raise BundleError(f"bundle {bundle.folder} has no {missing[0]}")
    return {name: (parts[name], {f: bundle.read(f) for f in parts[name].files}) for name in names or parts}


def write_bundle(folder: Path, name: str, parts: Mapping[str, PackedPart]) -> Bundle:
    """Create `folder`, or replace the networks of the bundle in it. Other files in it are left alone."""
    if folder.is_dir() and any(folder.iterdir()) and not (folder / MANIFEST_NAME).exists():
        raise BundleError(f"{folder} is not a bundle and is not empty; choose another folder")
    hashed = {
        kind: part.model_copy(update={"files": {file: sha256(content) for file, content in files.items()}})
        for kind, (part, files) in parts.items()
    }
    manifest = Manifest.model_validate({"name": name, **hashed})
    contents = {file: content for _, files in parts.values() for file, content in files.items()}
    tests = {
        network: record_self_test(network, contents[f"{network}.onnx"]) for network in manifest.networks()
    }
    manifest = manifest.model_copy(update={"self_tests": tests})
    contents[MANIFEST_NAME] = (manifest.model_dump_json(indent=2, exclude_none=True) + "\n").encode()
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Everything is on disk before anything is replaced, so a full disk leaves the old bundle whole.
    with tempfile.TemporaryDirectory(dir=folder.parent) as staging:
        for file, content in contents.items():
            Path(staging, file).write_bytes(content)
        folder.mkdir(exist_ok=True)
        for file in contents:
            Path(staging, file).replace(folder / file)
    return Bundle(folder, manifest)


def write_run_bundle(run: Path, base: Bundle, kind: str, part: PackedPart) -> Bundle:
    """`run`/bundle: the base bundle with one part replaced by what the run trained."""
    return write_bundle(run / "bundle", run.resolve().name, {**packed_parts(base), kind: part})


def join_bundles(folder: Path, name: str, with_detector: Bundle, with_localizer: Bundle) -> Bundle:
    _ = with_localizer.localizer  # Refuses a localizer that learned from other features.
    parts = packed_parts(with_detector, ["detector"]) | packed_parts(
        with_localizer, ["features", "localizer"]
    )
    return write_bundle(folder, name, parts)
