"""Labelled stills: reading them, and varying them for training."""
