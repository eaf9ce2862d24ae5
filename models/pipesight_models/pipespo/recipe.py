"""The settings of PipeSPO's three training stages. docs/papers.md says which are the paper's."""

from dataclasses import dataclass, field, replace

from pipesight_models.pipespo.model import Architecture


@dataclass(frozen=True)
class LocalizerRecipe:
    architecture: Architecture = field(default_factory=lambda: Architecture(early_motion=True))
    window: int = 384
    batch_size: int = 8
    steps_per_epoch: int = 50
    validation_share: float = 0.15
    cross_validate_below: int = 0
    """With fewer pipes, one copy is trained for each of `folds` splits, and their weights are averaged."""
    folds: int = 4
    seed: int = 0

    pretext_epochs: int = 3
    pretext_learning_rate: float = 0.06
    pretext_momentum: float = 0.95
    pretext_weight_decay: float = 0.02
    pretext_temperature: float = 0.01
    key_momentum: float = 0.99
    queue_size: int = 2200

    epochs: int = 12
    epochs_per_hour: float = 1.4
    """Of logged video, where that makes more than `epochs`."""
    learning_rate: float = 8e-4
    weight_decay: float = 1e-3
    warmup_steps: int = 30
    kept_share: float = 0.0
    """Of the starting weights, blended into the trained ones. With any, the prototypes are kept too."""
    focal_exponent: float = 2.0
    focal_weights: tuple[float, float] = (0.6, 0.4)
    """Defect, then background."""
    prototype_weights: tuple[float, float] = (0.3, 0.75)
    prototype_temperature: float = 0.85
    prototype_momentum: float = 0.99
    defect_below: float = 0.25
    background_above: float = 0.6
    lateness: int = 30
    """Steps before a point that are never mined as background: operators log a defect after looking at it."""
    defect_reach: tuple[int, int] = (-30, 6)
    """How many steps before and after a point may be mined as defect."""
    missed_reach: tuple[int, int] = (-15, 3)
    """Those that are taught as defect round a point that the starting weights miss."""

    refiner_epochs: int = 20
    refiner_learning_rate: float = 3e-4
    refiner_weight_decay: float = 5e-4
    refiner_batch_size: int = 64
    refiner_overlap: float = 0.3

    def from_truth(self, with_pretext: bool) -> LocalizerRecipe:
        """With nothing mined, no mistake feeds on itself, so training can be longer and bolder."""
        return replace(
            self._for_intervals(),
            pretext_epochs=self.pretext_epochs * with_pretext,
            epochs_per_hour=2.4,
            learning_rate=1e-3,
            refiner_epochs=8,
        )

    def continuing(self, with_pretext: bool) -> LocalizerRecipe:
        """Gentle enough to keep what a trained localizer knows. The paper's pretext rate would erase it."""
        return replace(
            self._for_intervals(),
            cross_validate_below=100,
            pretext_epochs=int(with_pretext),
            pretext_learning_rate=1e-3,
            epochs=2,
            steps_per_epoch=min(self.steps_per_epoch, 40),
            learning_rate=2e-4,
            warmup_steps=10,
            kept_share=0.25,
            refiner_epochs=5,
            refiner_learning_rate=5e-5,
        )

    def _for_intervals(self) -> LocalizerRecipe:
        """The paper's loss suits a few mined steps. It blurs the ends of whole intervals, and joins them."""
        return replace(self, focal_exponent=0.0, focal_weights=(0.6, 1.0))
