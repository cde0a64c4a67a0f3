"""Belts that grow from the events: sequences, activity zones and seismic strips."""
