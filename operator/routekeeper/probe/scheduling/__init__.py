"""Decides when each probe runs."""
