"""A made-up earthquake, with which a display loads all that a real one will need."""

from feeds.report import Report
from monitor.config import Config
from monitor.shaking.impact import Impact, impact
from monitor.shaking.places import nearby_sites, place_name
from monitor.shaking.site_conditions import site_conditions
from monitor.shaking.tsunami import tsunami_potential

SAMPLE = Report(catalog="", event_id="", origin_time=1, longitude=142, latitude=38, depth_km=20, magnitude=7.5)
"""It lies off a coast, over a slab and near towns, so that every table is read."""


def assess_sample(config: Config) -> Impact:
    """Work out what a card would say of it."""
    ground = site_conditions(config)
    found = impact(SAMPLE, config.shaking, nearby_sites(SAMPLE, config.shaking, ground=ground), ground=ground)
    place_name(SAMPLE)
    tsunami_potential(SAMPLE, found.rupture)
    return found
