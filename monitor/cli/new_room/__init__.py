"""These are the steps of `quakeshade init`, which sets a room up for a region."""
