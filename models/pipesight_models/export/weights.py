"""Trainable weights in a bundle: safetensors, so that loading them runs no code."""

import safetensors.torch
import torch
from torch import Tensor, nn

from pipesight_services.inference.bundle import Bundle


def pack_weights(module: nn.Module) -> bytes:
    # Vectors stay whole: a batch norm's variance can lie outside the range of half precision.
    state = {name: (t.half() if t.ndim > 1 else t).contiguous() for name, t in module.state_dict().items()}
    return safetensors.torch.save(state)


def unpack_weights(bundle: Bundle, name: str) -> dict[str, Tensor]:
    return safetensors.torch.load(bundle.read(f"{name}.safetensors"))


@torch.no_grad()
def continue_from(
    module: nn.Module, weights: dict[str, Tensor], class_layers: list[str], old: list[str], new: list[str]
) -> None:
    """Load weights that were trained on the labels `old`. Each class keeps its row of `class_layers`."""
    state = module.state_dict()
    shared = [label for label in new if label in old]
    for name, tensor in weights.items():
        if name.rpartition(".")[0] in class_layers:
            rows = tensor[[old.index(label) for label in shared]].to(state[name].dtype)
            if rows.shape[1:] == state[name].shape[1:]:
                state[name][[new.index(label) for label in shared]] = rows
        elif name in state and tensor.shape == state[name].shape:
            state[name].copy_(tensor)
