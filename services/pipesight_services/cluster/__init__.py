"""Pipesight on Kubernetes, as the manifests in deploy/ lay it out."""
