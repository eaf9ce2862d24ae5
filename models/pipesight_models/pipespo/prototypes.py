"""The multi-prototype memory: typical defect and background embeddings from across all videos."""

import torch
from torch import Tensor, nn
from torch.nn import functional

DEFECT, BACKGROUND = 0, 1


def _move_to_members(centres: Tensor, members: Tensor, rate: float) -> Tensor:
    """Move each centre towards the mean direction of the members nearest to it; one with none stays."""
    nearest = (members @ centres.T).argmax(dim=1)
    means = functional.normalize(torch.zeros_like(centres).index_add_(0, nearest, members), dim=1)
    return functional.normalize(
        torch.where(means.any(dim=1, keepdim=True), centres.lerp(means, rate), centres), dim=1
    )


class PrototypeMemory(nn.Module):
    prototypes: Tensor

    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.register_buffer("prototypes", functional.normalize(torch.randn(2, count, width), dim=2))

    @torch.no_grad()
    def cluster(self, kind: int, embeddings: Tensor, rounds: int = 20) -> None:
        """Spherical k-means."""
        members = functional.normalize(embeddings, dim=1)
        centres = members[torch.randperm(len(members))[torch.arange(self.prototypes.shape[1]) % len(members)]]
        for _ in range(rounds):
            centres = _move_to_members(centres, members, 1.0)
        self.prototypes[kind] = centres

    @torch.no_grad()
    def update(self, kind: int, embeddings: Tensor, momentum: float) -> None:
        members = functional.normalize(embeddings, dim=1)
        self.prototypes[kind] = _move_to_members(self.prototypes[kind], members, 1 - momentum)

    def contrastive_loss(self, kind: int, embeddings: Tensor, temperature: float) -> Tensor:
        """Per embedding: the nearest prototype of its own kind, against all those of the other."""
        members = functional.normalize(embeddings, dim=1)
        own = (members @ self.prototypes[kind].T).amax(dim=1, keepdim=True)
        logits = torch.cat([own, members @ self.prototypes[1 - kind].T], dim=1) / temperature
        return -logits.log_softmax(dim=1)[:, 0]
