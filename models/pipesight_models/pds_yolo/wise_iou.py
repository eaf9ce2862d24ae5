"""Wise-IoU v3: a box loss that spends its gradient on boxes of ordinary quality."""

import torch
from torch import Tensor, nn
from ultralytics.utils.loss import BboxLoss, DFLoss
from ultralytics.utils.tal import bbox2dist


class WiseIou(nn.Module):
    mean_loss: Tensor

    def __init__(self, alpha: float = 1.7, delta: float = 2.7, momentum: float = 0.01) -> None:
        super().__init__()
        self.alpha, self.delta, self.momentum = alpha, delta, momentum
        self.register_buffer("mean_loss", torch.tensor(1.0))

    def gain(self, outlier_degree: Tensor) -> Tensor:
        return outlier_degree / (self.delta * torch.pow(self.alpha, outlier_degree - self.delta))

    def forward(self, predicted: Tensor, target: Tensor) -> Tensor:
        """The loss of each pair of (left, top, right, bottom) boxes."""
        near, far, target_near, target_far = *predicted.chunk(2, dim=-1), *target.chunk(2, dim=-1)
        shared = (far.minimum(target_far) - near.maximum(target_near)).clamp(min=0).prod(-1)
        union = (far - near).prod(-1) + (target_far - target_near).prod(-1) - shared
        loss = 1 - shared / union.clamp(min=1e-7)
        if self.training and len(loss):
            self.mean_loss.lerp_(loss.detach().mean(), self.momentum)

        offset = ((near + far - target_near - target_far) / 2).square().sum(-1)
        diagonal = (far.maximum(target_far) - near.minimum(target_near)).square().sum(-1).detach()
        return self.gain(loss.detach() / self.mean_loss) * (offset / diagonal.clamp(min=1e-7)).exp() * loss


class WiseBoxLoss(BboxLoss):
    """Ultralytics' box loss with Wise-IoU in the place of CIoU."""

    def __init__(self, wise_iou: WiseIou, bins: int) -> None:
        super().__init__(bins)
        self.wise_iou = wise_iou
        self.bins = bins
        self.side_loss = DFLoss(bins)

    def forward(
        self,
        pred_dist: Tensor,
        pred_bboxes: Tensor,
        anchor_points: Tensor,
        target_bboxes: Tensor,
        target_scores: Tensor,
        target_scores_sum: Tensor,
        fg_mask: Tensor,
        imgsz: Tensor,
        stride: Tensor,
    ) -> tuple[Tensor, Tensor]:
        weights = target_scores[fg_mask].sum(-1) / target_scores_sum
        overlap = self.wise_iou(pred_bboxes[fg_mask], target_bboxes[fg_mask])
        target_sides = bbox2dist(anchor_points, target_bboxes, self.bins - 1)[fg_mask]
        sides = self.side_loss(pred_dist[fg_mask].view(-1, self.bins), target_sides).squeeze(-1)
        return (overlap * weights).sum(), (sides * weights).sum()
