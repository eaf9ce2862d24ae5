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


@pytest.fixture(scope="module")
def builds(out, tmp_path_factory):
    """The options that the script gives trtexec, by model. A stand-in prints them."""
    tool = tmp_path_factory.mktemp("tools") / "trtexec"
    tool.write_text('#!/bin/sh\ntest -f "${1#--onnx=}" && echo "$@"\n')
    tool.chmod(0o755)
    environment = {"PATH": f"{tool.parent}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output([out / "tensorrt/build-plans.sh", "--fp16"], env=environment, text=True)
    calls = [dict(word.partition("=")[::2] for word in line.split()) for line in printed.splitlines()]
    return {options["--onnx"].split("/")[0]: options for options in calls}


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
    assert content == bundle.read(f"{network}.onnx")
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
    assert options["--saveEngine"] == f"{name}/1/model.plan"
    assert ("--fp16" in options) == (network not in ("localizer", "refiner"))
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
