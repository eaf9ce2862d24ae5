"""A bundle as Triton's model repositories."""

from dataclasses import replace
from pathlib import Path

from pipesight_models.export.nano import to_nano_graph
from pipesight_models.export.triton_config import TritonModel
from pipesight_services.errors import BundleError
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import Precision, Stage
from pipesight_services.inference.half_precision import to_half_precision
from pipesight_services.inference.onnxruntime_backend import OnnxRuntimeNetwork
from pipesight_services.inference.self_test import find_fault
from pipesight_services.inference.shapes import Workload

BUILD_SCRIPT = "build-plans.sh"
_NANO_WORKLOAD = Workload(usual_batch=1, largest_batch=4)  # One camera, and as little as 2 GB of memory.


def write_repositories(
    bundle: Bundle, out: Path, precision: Precision = Precision.FASTEST, stage: Stage | None = None
) -> tuple[Path, Path]:
    """The CPU's and the GPU's repository. Other bundles' models stay, so that an upgrade can overlap."""
    models = [TritonModel.of(bundle, network) for network in bundle.networks(stage)]
    for_gpu = [
        replace(model, graph=to_half_precision(model.graph)) if model.workload.is_halved(precision) else model
        for model in models
    ]
    return _write(out, models, for_gpu, ["--noTF32"])


def write_nano_repositories(
    bundle: Bundle, out: Path, precision: Precision = Precision.FASTEST
) -> tuple[Path, Path]:
    """The detector alone. TensorRT 8.2 takes its precision from an option."""
    graph = to_nano_graph(bundle.read("detector.onnx"))
    network = OnnxRuntimeNetwork(graph)
    if fault := find_fault(bundle.self_test("detector"), network.run):
        raise BundleError(f"the detector cannot be written for a Jetson Nano: {fault}")
    original = TritonModel.of(bundle, "detector")
    model = replace(original, graph=graph, inputs=network.inputs, workload=_NANO_WORKLOAD)
    half = ["--fp16"] if model.workload.is_halved(precision) else []
    return _write(out, [model], [model], ["--workspace=256", *half])


def _write(
    out: Path, for_cpu: list[TritonModel], for_gpu: list[TritonModel], trtexec_options: list[str]
) -> tuple[Path, Path]:
    cpu, gpu = out / "onnx", out / "tensorrt"
    for model in for_cpu:
        _write_model(cpu, model, model.onnx_config())
    for model in for_gpu:
        _write_model(gpu, model, model.tensorrt_config())
    builds = "".join(f"{model.build_command(trtexec_options)}\n" for model in for_gpu)
    script = gpu / BUILD_SCRIPT
    script.write_text(Path(__file__).with_name(BUILD_SCRIPT).read_text() + builds)
    script.chmod(0o755)
    return cpu, gpu


def _write_model(repository: Path, model: TritonModel, config: str) -> None:
    version = repository / model.name / "1"
    version.mkdir(parents=True, exist_ok=True)
    (version / "model.onnx").write_bytes(model.graph)
    (version.parent / "config.pbtxt").write_text(config)
