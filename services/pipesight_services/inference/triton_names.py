"""What a bundle's networks are called in Triton."""

from pipesight_services.errors import BundleError
from pipesight_services.inference.bundle import Bundle

TRITON_TYPES = {"uint8": "TYPE_UINT8", "float32": "TYPE_FP32", "float16": "TYPE_FP16"}


def triton_model_name(bundle: Bundle, network: str) -> str:
    """It holds the graph's hash, so that one Triton can serve two bundles and never confuse them."""
    for part in bundle.manifest.parts().values():
        if digest := part.files.get(f"{network}.onnx"):
            return f"{network}-{digest[:12]}"
    raise BundleError(f"bundle {bundle.folder} has no {network}.onnx")
