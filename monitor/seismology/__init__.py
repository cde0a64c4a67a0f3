"""Seismological models as pure functions on arrays."""
