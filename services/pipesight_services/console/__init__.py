"""The review console: pages that use the public API alone."""
