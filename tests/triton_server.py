"""A real Triton on loopback, out of NVIDIA's wheel."""

import fcntl
import os
import shutil
import urllib.request
from pathlib import Path

from tritonclient.grpc import InferenceServerClient, InferenceServerException

from conda_programs import conda_bin
from fast_installs import uv
from free_ports import free_port
from model_services.processes import Process

_HOME = Path(__file__).parents[1] / "build" / "triton"
_PYTHON = "3.11"  # Triton's wheel needs NumPy 1, which has no build for today's Python.
_TRITON = _HOME / "lib" / f"python{_PYTHON}" / "site-packages" / "pytriton" / "tritonserver"
_INSTALLS = (
    # With NumPy 2, this Triton's models report that they are ready and return empty tensors.
    ("numpy==1.26.4", "onnxruntime==1.32.0"),
    ("--no-deps", "nvidia-pytriton==0.7.0"),
)


def _python():
    return conda_bin(f"python-{_PYTHON}", f"python={_PYTHON}")


def install_triton():
    """Builds Triton's own environment, unless an earlier run finished the same one."""
    _HOME.parent.mkdir(exist_ok=True)
    stamp, recipe = _HOME / "installed", repr((str(_HOME), str(_python()), _INSTALLS))
    with _HOME.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != recipe:
            shutil.rmtree(_HOME, ignore_errors=True)
            uv("venv", "--python", _python() / "python", _HOME)
            for packages in _INSTALLS:
                uv("pip", "install", "--python", _HOME, *packages)
            stub = _TRITON / "python_backend_stubs" / _PYTHON / "triton_python_backend_stub"
            shutil.copy(stub, _TRITON / "backends" / "python")
            stamp.write_text(recipe)
        backend = _TRITON / "backends" / "onnxruntime"
        backend.mkdir(exist_ok=True)
        # At a stroke, since another worker's Triton may be reading it.
        draft = shutil.copy(Path(__file__).with_name("triton_onnx_backend.py"), backend / "model.new")
        draft.replace(backend / "model.py")


class Triton(Process):
    def __init__(self, repository, log):
        super().__init__(log)
        install_triton()
        self.repository = repository
        self._metrics_port = free_port()

    def command(self):
        return [
            _TRITON / "bin" / "tritonserver",
            f"--model-repository={self.repository}",
            f"--backend-directory={_TRITON / 'backends'}",
            "--allow-http=false",
            "--grpc-address=127.0.0.1",
            f"--grpc-port={self.port}",
            "--metrics-address=127.0.0.1",
            f"--metrics-port={self._metrics_port}",
            "--allow-gpu-metrics=false",
            # The default, 64 MB a model, would fill a container's /dev/shm.
            "--backend-config=python,shm-default-byte-size=1048576",
            f"--backend-config=python,shm-region-prefix-name=pipesight_test_{self.port}_",
        ]

    def environment(self):
        inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONHOME", "PYTHONPATH")}
        path = os.pathsep.join([str(_HOME / "bin"), os.environ["PATH"]])
        return inherited | {"PATH": path, "LD_LIBRARY_PATH": str(_python().parent / "lib")}

    def is_ready(self):
        with InferenceServerClient(self.address) as client:
            try:
                return client.is_server_ready(client_timeout=10)
            except InferenceServerException:
                return False

    def kill(self):
        super().kill()
        for region in Path("/dev/shm").glob(f"pipesight_test_{self.port}_*"):
            region.unlink()

    def metric(self, name, model):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self._metrics_port}/metrics") as response:
            lines = response.read().decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f'{name}{{model="{model}"'))
