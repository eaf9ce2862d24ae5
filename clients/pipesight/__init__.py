"""Pipesight's API: the messages that results are made of."""
