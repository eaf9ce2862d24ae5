"""PipeSPO's first stage: the sequence encoder, the prototype-aware decoder and the motion gate."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from pipesight_models.pipespo.layers import Attention, FeedForward, Neighbourhood, positions, surroundings
from pipesight_models.pipespo.prototypes import PrototypeMemory

Inputs = dict[str, Tensor]
"""What `window_inputs` gives, with a leading batch axis."""

INPUT_NAMES = ("static", "dynamic", "novelty", "classes", "motion")
_DILATIONS = (1, 2, 4, 8, 16)
_MOTION_REACHES = (24, 48, 96)  # The convolutions see too little to tell a stop to type from a long wait.
_HIDDEN = 64
_POSITION_SCALE = 0.3


@dataclass(frozen=True)
class Architecture:
    width: int = 128
    layers: int = 2
    heads: int = 2
    feed_forward: int = 128
    prototypes: int = 8
    """Of each kind, defect and background. With 0 there is no memory, decoder or contrastive loss."""
    dynamic: bool = True
    motion: bool = True
    early_motion: bool = False
    """Whether the encoder reads the motion too, to weigh what is in view by how the camera came to it."""
    positions: bool = True


class Outputs(NamedTuple):
    score: Tensor
    background: Tensor
    embedding: Tensor


class SequenceEncoder(nn.Module):
    def __init__(self, widths: dict[str, int], shape: Architecture) -> None:
        super().__init__()
        names = ["static", "novelty", "classes", *(["dynamic"] if shape.dynamic else [])]
        if shape.motion and shape.early_motion:
            names.append("motion")
            widths = widths | {"motion": widths["motion"] * (1 + 2 * len(_MOTION_REACHES))}
        # One projection each, so that four novelty values weigh as much as a thousand static ones.
        self.projections = nn.ModuleDict({name: nn.Linear(widths[name], shape.width) for name in names})
        self.dropout = nn.Dropout(0.2)
        self.with_positions = shape.positions
        self.neighbourhood = Neighbourhood(shape.width, _HIDDEN, _DILATIONS)
        self.attentions = nn.ModuleList(Attention(shape.width, shape.heads) for _ in range(shape.layers))
        self.feed_forwards = nn.ModuleList(
            FeedForward(shape.width, shape.feed_forward) for _ in range(shape.layers)
        )
        self.norm = nn.LayerNorm(shape.width)

    def forward(self, inputs: Inputs, valid: Tensor | None) -> Tensor:
        if "motion" in self.projections:
            inputs = inputs | {"motion": 2 * surroundings(inputs["motion"].tanh(), valid, _MOTION_REACHES)}
        steps = self.dropout(sum(projection(inputs[name]) for name, projection in self.projections.items()))
        if self.with_positions:
            steps = steps + _POSITION_SCALE * positions(steps)
        steps = self.neighbourhood(steps, valid)
        for attention, feed_forward in zip(self.attentions, self.feed_forwards, strict=True):
            steps = feed_forward(attention(steps, valid=valid))
        embedding: Tensor = self.norm(steps)
        return embedding


class PrototypeDecoder(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.memory = PrototypeMemory(shape.prototypes, shape.width)
        self.own, self.cross = Attention(shape.width, shape.heads), Attention(shape.width, shape.heads)
        self.feed_forward = FeedForward(shape.width, shape.feed_forward)

    def forward(self, embedding: Tensor, valid: Tensor | None) -> Tensor:
        # Prototypes have unit length, and embeddings unit variance.
        prototypes = self.memory.prototypes.flatten(0, 1) * embedding.shape[2] ** 0.5
        steps = self.cross(self.own(embedding, valid=valid), prototypes.expand(embedding.shape[0], -1, -1))
        perceived: Tensor = self.feed_forward(steps)
        return perceived


class MotionGate(nn.Module):
    """A sigmoid per step. The paper's softmax over time would make a video's defects compete."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, _HIDDEN))
        self.neighbourhood = Neighbourhood(_HIDDEN, _HIDDEN, _DILATIONS)
        self.head = nn.Sequential(nn.Linear(_HIDDEN, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 1))

    def forward(self, motion: Tensor, valid: Tensor | None) -> Tensor:
        return torch.sigmoid(self.head(self.neighbourhood(self.embed(motion), valid)).float()[..., 0] + 1)


class PipeSpo(nn.Module):
    def __init__(self, widths: dict[str, int], shape: Architecture) -> None:
        super().__init__()
        self.encoder = SequenceEncoder(widths, shape)
        self.decoder = PrototypeDecoder(shape) if shape.prototypes else None
        self.gate = MotionGate(widths["motion"]) if shape.motion else None
        self.classifier = nn.Sequential(
            nn.LayerNorm(shape.width),
            nn.Linear(shape.width, _HIDDEN),
            nn.ReLU(),
            nn.Dropout(0.2),
            nn.Linear(_HIDDEN, 2),
        )

    def forward(self, inputs: Inputs, valid: Tensor | None = None) -> Outputs:
        embedding = self.encoder(inputs, valid)
        perceived = self.decoder(embedding, valid) if self.decoder else embedding
        defect, background = self.classifier(perceived).float().sigmoid().unbind(-1)
        gate = self.gate(inputs["motion"], valid) if self.gate else 1.0
        return Outputs(defect * (1 - background) * gate, background, embedding.float())


class ServedLocalizer(nn.Module):
    """The graph that is exported, with its inputs in the order of INPUT_NAMES."""

    def __init__(self, model: PipeSpo) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, static: Tensor, dynamic: Tensor, novelty: Tensor, classes: Tensor, motion: Tensor
    ) -> tuple[Tensor, ...]:
        return tuple(
            self.model(dict(zip(INPUT_NAMES, (static, dynamic, novelty, classes, motion), strict=True)))
        )
