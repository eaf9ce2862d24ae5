"""A folder of networks and their manifest, checked before any of it is used."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from pipesight_services.errors import BundleError
from pipesight_services.inference.choices import Stage
from pipesight_services.inference.manifest import (
    FORMAT_VERSION,
    DetectorPart,
    FeaturesPart,
    LocalizerPart,
    Manifest,
    Part,
    SelfTest,
)

MANIFEST_NAME = "manifest.json"
_P = TypeVar("_P", bound=Part)


def starter_folder() -> Path:
    package = Path(__file__).parents[1]
    in_wheel = package / "starter-bundle"
    return in_wheel if in_wheel.is_dir() else package.parents[1] / "models" / "starter-bundle"


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def features_id(features: FeaturesPart) -> str:
    return _short_id(features.files)


def _short_id(fields: object) -> str:
    return sha256(json.dumps(fields, sort_keys=True).encode())[:12]


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path | None = None) -> Bundle:
        """Open `folder`, or the starter bundle."""
        folder = folder or starter_folder()
        try:
            fields = json.loads((folder / MANIFEST_NAME).read_bytes())
            if isinstance(fields, dict) and fields.get("format_version") != FORMAT_VERSION:
                raise BundleError(
                    f"bundle {folder} has format {fields.get('format_version')!r}, and this Pipesight reads"
                    f" format {FORMAT_VERSION}"
                )
            return cls(folder, Manifest.model_validate(fields))
        except OSError as error:
            raise BundleError(f"{folder} is not a bundle: {MANIFEST_NAME}: {error.strerror}") from error
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, (MANIFEST_NAME, *first["loc"])))
            raise BundleError(f"bundle {folder} is damaged: {place}: {first['msg']}") from error
        except (ValueError, RecursionError) as error:
            raise BundleError(f"bundle {folder} is damaged: {MANIFEST_NAME} is not JSON: {error}") from error

    @property
    def id(self) -> str:
        """Changes with any weight or threshold."""
        # The last digits of a self-test depend on the machine that recorded it.
        fields = self.manifest.model_dump(mode="json", exclude_defaults=True, exclude={"self_tests"})
        return _short_id(fields)

    @property
    def detector(self) -> DetectorPart:
        return self._require("detector", self.manifest.detector)

    @property
    def features(self) -> FeaturesPart:
        return self._require("features", self.manifest.features)

    @property
    def localizer(self) -> LocalizerPart:
        localizer = self._require("localizer", self.manifest.localizer)
        if localizer.features_id != features_id(self.features):
            raise BundleError(
                f"bundle {self.folder}: its localizer learned from other features;"
                " run `pipesight train localizer` on this bundle"
            )
        return localizer

    def networks(self, stage: Stage | None = None) -> list[str]:
        part: Part | Manifest = getattr(self, stage.value) if stage else self.manifest
        return part.networks()

    def self_test(self, network: str) -> SelfTest:
        if network not in self.manifest.self_tests:
            raise BundleError(
                f"bundle {self.folder} has no self-test for its {network} network;"
                " `pipesight bundle export` writes a copy that has one"
            )
        test = self.manifest.self_tests[network]
        part = {"detector": self.manifest.detector, "static": self.manifest.features}.get(network)
        # With a label too few or too many, boxes would get the wrong names.
        if part and test.shapes.get("scores", ())[-1:] != (len(part.labels),):
            raise BundleError(f"bundle {self.folder} is damaged: its labels do not fit its {network} network")
        if part and [probe.shape[1::-1] for probe in test.inputs.values()] != [part.input_size]:
            raise BundleError(
                f"bundle {self.folder} is damaged: input_size does not fit its {network} network"
            )
        return test

    @property
    def hashes(self) -> dict[str, str]:
        """Of every file, by name."""
        return {
            file: digest for part in self.manifest.parts().values() for file, digest in part.files.items()
        }

    def read(self, name: str) -> bytes:
        """The content of a file that the manifest lists, if it is what was written."""
        if name not in self.hashes or Path(name).name != name:
            raise BundleError(f"bundle {self.folder} has no {name}")
        try:
            content = (self.folder / name).read_bytes()
        except OSError as error:
            raise BundleError(f"bundle {self.folder} is damaged: {name}: {error.strerror}") from error
        if sha256(content) != self.hashes[name]:
            raise BundleError(f"bundle {self.folder} is damaged: {name} does not match its hash")
        return content

    def _require(self, name: str, part: _P | None) -> _P:
        if part is None:
            raise BundleError(f"bundle {self.folder} has no {name}; run `pipesight train {name}` on it")
        return part
