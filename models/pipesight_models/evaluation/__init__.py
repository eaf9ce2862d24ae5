"""Metrics, independent of the models that they judge."""
