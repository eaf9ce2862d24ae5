"""Reads videos and stills as archives hold them, and accounts for whatever could not be seen."""
