"""Decides where each stage of the pipeline runs."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pipesight_services.detector.detector import LocalDetector
from pipesight_services.detector.remote import RemoteDetector
from pipesight_services.features.extractor import LocalFeatureExtractor
from pipesight_services.features.remote import RemoteFeatureExtractor
from pipesight_services.inference.backend import Backend, open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.inspection.pipeline import Pipeline
from pipesight_services.localizer.localizer import LocalLocalizer
from pipesight_services.localizer.remote import RemoteLocalizer
from pipesight_services.video.hardware import DecoderName, accelerator


@dataclass(frozen=True)
class RemoteServices:
    """Each address is HOST:PORT. A stage without one runs in this process, on Triton if that has one."""

    features: str | None = None
    localizer: str | None = None
    detector: str | None = None
    triton: str | None = None
    secret: str | None = field(default=None, repr=False)
    ca_file: Path | None = None


def open_pipeline(
    bundle: Bundle,
    backend: BackendName,
    precision: Precision,
    remote: RemoteServices,
    decoder: DecoderName = DecoderName.SOFTWARE,
) -> Pipeline:
    """The model services need not be up yet. Triton must, if a stage in this process uses it."""
    accelerator(decoder)  # So that a worker without the device does not start.

    @cache
    def networks() -> Backend:
        return open_backend(bundle, backend, precision, remote.triton)

    return Pipeline(
        RemoteFeatureExtractor(bundle.features, remote.features, remote.secret, remote.ca_file)
        if remote.features
        else LocalFeatureExtractor(bundle.features, networks()),
        RemoteLocalizer(bundle.localizer, remote.localizer, remote.secret, remote.ca_file)
        if remote.localizer
        else LocalLocalizer(bundle.localizer, networks()),
        RemoteDetector(bundle.detector, remote.detector, remote.secret, remote.ca_file)
        if remote.detector
        else LocalDetector(bundle.detector, networks()),
        bundle.detector,
        bundle.localizer,
        decoder=decoder,
    )
