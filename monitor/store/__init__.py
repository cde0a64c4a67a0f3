"""The append-only log of reports, and the events derived from it."""
