"""Opening a feed contacts nothing, so these may name real hosts."""

from pathlib import Path

import pytest

from feeds.catalogs import catalog_at
from feeds.errors import QuakeshadeError
from feeds.presets import PRESETS
from feeds.sources import open_feed
from feeds.transports.endpoint import Access, read_endpoint
from monitor.config import read_config


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (" USGS ", "usgs"),
        ("MQTT://me:secret@Broker.test:1883/quakes", "mqtt://broker.test/quakes"),
        ("mqtts://[::1]:9/quakes/#", "mqtts://[::1]:9/quakes/#"),
        ("fdsn+https://me:secret@host.test", "fdsn+https://host.test"),
    ],
)
def test_names(source, name):
    assert open_feed(source, client_id="c").name == name


def test_a_query_is_hidden_but_still_tells_feeds_apart():
    first, second = (open_feed(f"wss://host.test/feed?key=secret{n}", client_id="c") for n in "12")
    assert first.name != second.name and "secret" not in repr(first)


@pytest.mark.parametrize(
    ("path", "topic"),
    [("", "#"), ("/a", "a/#"), ("/a/", "a/#"), ("/a/#", "a/#"), ("/a/+/b", "a/+/b/#"), ("/%E5%9C%B0", "地/#")],
)
def test_topics(path, topic):
    assert open_feed(f"mqtt://host.test{path}", client_id="c").transport.topic == topic


@pytest.mark.parametrize(
    ("source", "settings", "cause"),
    [
        ("usg", {}, "no such feed; give a preset .usgs, emsc"),
        ("me:secret@host.test/a", {}, "no such feed"),
        ("ftp://me:secret@host.test", {}, "no such feed"),
        ("mqtt://me:secret@", {}, "not a URL"),
        ("mqtt://me:secret@host.test:port/a", {}, "not a URL"),
        ("mqtt://me:12/secret@host.test/a", {}, "percent-encode"),
        ("https://me:12#secret@host.test/a", {}, "percent-encode"),
        ("https://me:secret?@host.test/a", {}, "percent-encode"),
        ("https://ho st.test/a", {}, "not a URL"),
        ("mqtt://host.test/a#b", {}, "not a valid topic"),
        ("mqtt://host.test/a?password=secret", {}, "takes no query"),
        ("mqtt://host.test/a", {"interval_s": 5}, "not polled"),
        ("mqtt://host.test/a", {"address": "http://other.test"}, "for a preset"),
        ("mqtt://host.test/a", {"password_env": "PATH"}, "no user name"),
        ("mqtt://me@host.test/a", {"password_env": "secret"}, "is not set"),
        ("mqtt://me@host.test/a", {"password_file": Path("absent")}, "password file absent: No such file"),
        ("mqtt://host.test/a", {"ca_file": Path(__file__)}, "write mqtts://"),
        ("mqtts://host.test/a", {"ca_file": Path(__file__)}, "no PEM certificate"),
        ("emsc", {"address": "mirror.test"}, "must begin with http"),
    ],
)
def test_a_mistake_is_named_and_the_password_is_not(source, settings, cause):
    with pytest.raises(QuakeshadeError, match=cause) as refusal:
        open_feed(source, client_id="c", **settings)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("name", PRESETS)
def test_every_address_of_a_preset_gives_its_catalogue_as_a_plain_url_too(name):
    catalogs = set()

    def locate(url):
        catalogs.add(catalog_at(endpoint := read_endpoint(url, Access())))
        return endpoint

    PRESETS[name].build(locate, "")
    assert catalogs == {PRESETS[name].catalog}


def test_no_two_presets_share_a_catalogue():
    assert len({preset.catalog for preset in PRESETS.values()}) == len(PRESETS)


def test_a_table_of_the_configuration_opens_its_feed(tmp_path):
    (tmp_path / "password").write_text("secret\r\n")
    (tmp_path / "site.toml").write_text(
        '[[feed]]\nsource = "mqtt://me@host.test/a"\nname = "hub"\nsilence_s = 30\npassword_file = "password"'
    )
    feed = read_config(tmp_path / "site.toml").feed[0].open("console")
    assert (feed.name, feed.silence_s, feed.transport.client_id) == ("hub", 30, "console")
    assert feed.transport.endpoint.password == "secret"
