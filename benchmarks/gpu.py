"""TensorRT and hardware decoding, beside the CPU. Each is timed where it is there."""

from argparse import Namespace

import torch

import inputs
from analyze import DEFAULT, analysis, peer
from formats import detector_rows, distinct
from measuring import Row, interleaved
from pipesight_services.errors import SettingsError
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.video.hardware import DecoderName, accelerator

_CPU = "On the CPU"


def gpu(options, out):
    bundle, backends, decoders = Bundle.open(), [""], [""]
    try:
        engines = distinct(bundle, [BackendName.TENSORRT])
    except SettingsError as error:
        yield Row("TensorRT", f"Not timed: {error}")
    else:
        backends += [
            f"--backend tensorrt --precision {one.value}" for one in (Precision.FLOAT32, Precision.FASTEST)
        ]
        engines = {"the CPU, float32": open_backend(bundle, precision=Precision.FLOAT32)} | engines
        yield from detector_rows(bundle, engines, options)
        yield from detector_rows(bundle, engines, Namespace(rounds=options.rounds, stills=None), batch_size=1)
    for decoder in DecoderName:
        try:
            decoders += [f"--decoder {decoder.value}"] if accelerator(decoder) else []
        except SettingsError as error:
            yield Row(f"`--decoder {decoder.value}`", f"Not timed: {error}")

    choices = [f"{backend} {decoder}".strip() for backend in backends for decoder in decoders][1:]
    if not choices:
        raise SettingsError("this machine has neither TensorRT nor a hardware decoder")
    for video in (options.video or inputs.survey(), inputs.full_hd()):
        contenders = {f"`{flags}`": analysis(video, out, *flags.split()) for flags in choices}
        if torch.cuda.is_available():
            contenders[f"{DEFAULT}, on the GPU"] = peer(video, DEFAULT, "0")
        costs = interleaved({_CPU: analysis(video, out)} | contenders, options.rounds)
        for name in contenders:
            yield Row(f"{video.name}: {name}", costs[name], costs[name].beside(_CPU, costs[_CPU]))
