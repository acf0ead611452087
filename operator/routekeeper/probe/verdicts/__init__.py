"""Judges the answers to probes."""
