"""`pipesight bundle triton`. tests/integration loads the CPU's repository into Triton."""

import os
import subprocess

import numpy as np
import onnx
import pytest
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2
from typer.testing import CliRunner

from model_services.samples import with_other_detector
from pipesight_cli.app import app
from pipesight_services.inference.half_precision import to_half_precision
from pipesight_services.inference.triton_names import triton_model_name
from pipesight_services.localizer.proposals import propose
from pipesight_services.localizer.windows import Scored

NETWORKS = ("static", "dynamic", "localizer", "refiner", "detector")
TYPES = {
    onnx.TensorProto.UINT8: model_config_pb2.TYPE_UINT8,
    onnx.TensorProto.FLOAT: model_config_pb2.TYPE_FP32,
}


def write(out, *options):
    result = CliRunner().invoke(app, ["bundle", "triton", str(out), *options])
    assert result.stdout.splitlines() == [str(out / "onnx"), str(out / "tensorrt")], result.stderr
    return out


def config_of(model):
    return text_format.Parse((model / "config.pbtxt").read_text(), model_config_pb2.ModelConfig())


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return write(tmp_path_factory.mktemp("triton") / "with a space")


TOOLS = {
    "nvidia-smi": 'echo "$GPU"',
    "trtexec": """
        test "$1" = --help && echo "&&&& RUNNING TensorRT.trtexec [TensorRT v$VERSION] $HELP" && exit
        test -f "${1#--onnx=}" && echo "$@" && echo "$GPU $VERSION" >"${2#--saveEngine=}" && exit "$STATUS"
    """,
}


def build_plans(out, *arguments, **changes):
    """The options that the script gives trtexec, by model. A stand-in prints them."""
    for name, body in TOOLS.items():
        (out / name).write_text(f"#!/bin/sh\n{body}\n")
        (out / name).chmod(0o755)
    environment = {"GPU": "L4", "VERSION": "100300", "STATUS": "0", "HELP": "--stronglyTyped", **changes}
    environment["PATH"] = f"{out}{os.pathsep}{os.environ['PATH']}"
    command = [out / "tensorrt/build-plans.sh", *arguments]
    printed = subprocess.check_output(command, env=environment, cwd=out, text=True)
    calls = [dict(word.partition("=")[::2] for word in line.split()) for line in printed.splitlines()]
    return {options["--onnx"].split("/")[0]: options for options in calls}


@pytest.fixture(scope="module")
def builds(out):
    return build_plans(out)


def shapes(option):
    pairs = (entry.split(":") for entry in option.split(","))
    return {name: [int(size) for size in shape.split("x")] for name, shape in pairs}


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize(
    ("repository", "platform", "kind"),
    [("onnx", "onnxruntime_onnx", "KIND_CPU"), ("tensorrt", "tensorrt_plan", "KIND_GPU")],
)
def test_a_config_describes_its_graph(bundle, out, network, repository, platform, kind):
    model = out / repository / triton_model_name(bundle, network)
    config, content = config_of(model), (model / "1/model.onnx").read_bytes()
    halved = repository == "tensorrt" and network not in ("localizer", "refiner")
    original = bundle.read(f"{network}.onnx")
    assert content == (to_half_precision(original) if halved else original)
    assert (config.name, config.platform) == (model.name, platform)
    assert [group.Kind.Name(group.kind) for group in config.instance_group] == [kind]
    assert config.max_batch_size > 1
    assert config.dynamic_batching.default_queue_policy.max_queue_size > 0
    graph = onnx.load_from_string(content).graph
    for stated, ports in ((config.input, graph.input), (config.output, graph.output)):
        tensors = {port.name: port.type.tensor_type for port in ports}
        assert {port.name: (port.data_type, [-1, *port.dims]) for port in stated} == {
            name: (TYPES[tensor.elem_type], [size.dim_value or -1 for size in tensor.shape.dim])
            for name, tensor in tensors.items()
        }


@pytest.mark.parametrize("network", NETWORKS)
def test_a_plan_is_built_for_every_shape_that_its_config_admits(bundle, out, builds, network):
    name = triton_model_name(bundle, network)
    config, options = config_of(out / "tensorrt" / name), builds[name]
    least, usual, most = (shapes(options[f"--{bound}Shapes"]) for bound in ("min", "opt", "max"))
    assert (out / "tensorrt" / name / "1/model.plan").read_text() == "L4 100300\n"
    assert "--stronglyTyped" in options
    assert "--fp16" not in options
    assert least == {port.name: [1, *map(abs, port.dims)] for port in config.input}
    for port in config.input:
        assert most[port.name][0] == config.max_batch_size
        assert np.all(np.diff([least[port.name], usual[port.name], most[port.name]], axis=0) >= 0)
        assert all(size in (-1, top) for size, top in zip(port.dims, most[port.name][1:], strict=True))


def test_the_sequence_plans_take_the_longest_inputs(bundle, builds):
    def longest(network):
        (length,) = {s[1] for s in shapes(builds[triton_model_name(bundle, network)]["--maxShapes"]).values()}
        return length

    assert longest("localizer") == bundle.localizer.window
    ragged = np.resize([0, 0.12, 0.22, 0.35, 0.45, 0.55, 0.65, 0.9, 0.9, 0.9], 3 * bundle.localizer.window)
    spans, _ = propose(Scored(np.column_stack([ragged, 1 - ragged[::-1]])), bundle.localizer)
    assert bundle.localizer.window < len(spans) <= longest("refiner")


def test_a_second_bundle_is_added_beside_the_first(bundle, tmp_path):
    other = with_other_detector(bundle, tmp_path / "other")
    out = write(write(tmp_path / "triton"), "--bundle", other.folder)
    names = {triton_model_name(one, network) for one in (bundle, other) for network in NETWORKS}
    assert len(names) == len(NETWORKS) + 1
    assert {model.name for model in (out / "onnx").iterdir()} == names


def test_a_damaged_bundle_writes_nothing(bundle, tmp_path):
    other = with_other_detector(bundle, tmp_path / "other")
    (other.folder / "refiner.onnx").write_bytes(b"cut short")
    result = CliRunner().invoke(app, ["bundle", "triton", str(tmp_path / "out"), "--bundle", other.folder])
    assert result.exit_code == 1
    assert "refiner.onnx does not match its hash" in result.stderr
    assert not (tmp_path / "out").exists()


def test_plans_are_cached_by_graph_tensorrt_gpu_and_precision(bundle, tmp_path):
    def built(*options, **changes):
        """Each time in a new repository, as in a new pod."""
        out = write(tmp_path / f"pod {len(list(tmp_path.iterdir()))}", "--stage", "detector", *options)
        builds = build_plans(out, "../the cache", **changes)
        (plan,) = out.glob("tensorrt/*/1/model.plan")
        return len(builds), plan.read_text().strip()

    with pytest.raises(subprocess.CalledProcessError):
        built(STATUS="1")
    assert not list(tmp_path.glob("the cache/*"))
    assert built() == (1, "L4 100300")
    assert built(GPU="T4") == (1, "T4 100300")
    assert built(VERSION="110400") == (1, "L4 110400")
    assert built("--precision", "float32")[0] == 1
    assert built("--bundle", with_other_detector(bundle, tmp_path / "other").folder)[0] == 1
    assert built() == (0, "L4 100300")


@pytest.mark.parametrize("precision", ["fastest", "float32"])
def test_the_nano_gets_the_detector_alone_with_tensorrt_8s_options(bundle, tmp_path, precision):
    out = write(tmp_path, "--nano", "--precision", precision)
    ((name, options),) = build_plans(out, VERSION="8201", HELP="").items()
    config = config_of(out / "tensorrt" / name)
    assert name == triton_model_name(bundle, "detector")
    assert [port.data_type for port in config.input] == [model_config_pb2.TYPE_FP32]
    assert shapes(options["--maxShapes"])["images"][0] == config.max_batch_size
    assert onnx.load(out / "tensorrt" / name / "1/model.onnx").opset_import[0].version == 13
    assert ("--fp16" in options) == (precision == "fastest")
    assert "--stronglyTyped" not in options
