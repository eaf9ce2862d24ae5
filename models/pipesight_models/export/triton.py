"""A bundle as Triton's model repositories."""

from pathlib import Path

from pipesight_models.export.triton_config import TritonModel
from pipesight_services.inference.bundle import Bundle

BUILD_SCRIPT = "build-plans.sh"
_SCRIPT_START = """\
#!/bin/sh
# Builds the TensorRT plans. Run it on the GPU that will serve them, with Triton's version of TensorRT.
# Arguments go to trtexec for the picture networks, such as --fp16 before TensorRT 11.
set -eu
cd "$(dirname "$0")"
"""


def write_repositories(bundle: Bundle, out: Path) -> tuple[Path, Path]:
    """The CPU's and the GPU's repository. Other bundles' models stay, so that an upgrade can overlap."""
    files = (Path(file) for part in bundle.manifest.parts().values() for file in part.files)
    models = [TritonModel.of(bundle, file.stem) for file in files if file.suffix == ".onnx"]
    cpu, gpu = out / "onnx", out / "tensorrt"
    for model in models:
        _write_model(cpu, model, model.onnx_config())
        _write_model(gpu, model, model.tensorrt_config())
    script = gpu / BUILD_SCRIPT
    script.write_text(_SCRIPT_START + "".join(f"{model.trtexec_command()}\n" for model in models))
    script.chmod(0o755)
    return cpu, gpu


def _write_model(repository: Path, model: TritonModel, config: str) -> None:
    version = repository / model.name / "1"
    version.mkdir(parents=True, exist_ok=True)
    (version / "model.onnx").write_bytes(model.graph)
    (version.parent / "config.pbtxt").write_text(config)
