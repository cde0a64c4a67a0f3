import json
from contextlib import contextmanager
from dataclasses import replace

import pytest
from paho.mqtt.publish import single

from feeds.formats.native import encode
from monitor.alarms.journal import Journal
from tests.support.alarms import just_now
from tests.support.command import wait_until
from tests.support.forked import ForkedCommand
from tests.support.stores import T0, cancellation, publish, quake, saved

CONFIG = """
[store]
path = "store.sqlite"
[sites]
places = [{{ name = "Plant", longitude = 100, latitude = 30 }}]
[[feed]]
name = "warnings"
source = "{feed}"
[alarms]
feed_grace_s = {grace_s}
output = [{{ url = "{broker}" }}, {{ url = "{webhook}" }}]
"""


def test_a_night_in_the_control_room(tmp_path, log, mosquitto, published, webhook, cli):
    """The plant is at 30N 100E, and each `quake` lies some kilometres north of it."""
    config, errors, night = tmp_path / "night.toml", tmp_path / "serve.log", just_now() - 900
    addresses = {"feed": mosquitto.url("quakes"), "broker": mosquitto.url("out"), "webhook": webhook.url}
    told = []

    @contextmanager
    def serving(grace_s):
        config.write_text(CONFIG.format(grace_s=grace_s, **addresses))
        errors.write_text("")
        with ForkedCommand(["serve", "--config", config], errors) as serve:
            wait_until(lambda: ": connected" in errors.read_text() or serve.poll() is not None, "serve")
            yield serve

    def alarms(*arguments):
        status, output, messages = cli("alarms", *arguments, "--config", config)
        assert status == 0, messages
        return output

    def subject(step):
        """Only the steps of one alarm or shelf keep their order."""
        return step.get("alarm", {}).get("id", "shelf")

    def posted():
        """A crash can repeat a step, which a receiver knows by its id."""
        return list({body["id"]: body for *_, body in webhook.posts[:]}.values())

    def expect(*changes):
        """Each as what, whether it sounds, and the id. Anything that should have been silent would come before."""
        wait_until(lambda: len(posted()) >= len(told) + len(changes), changes)
        new = posted()[len(told) :]
        told.extend(new)
        got = [f"{one['what']}{'!' * one.get('sounds', 0)} {subject(one)}" for one in new]
        assert sorted(got, key=lambda one: one.split()[1]) == sorted(changes, key=lambda one: one.split()[1])
        return new[-1].get("alarm") or new[-1]["shelf"]

    def shock(name, seconds, north_km, magnitude, serial=None):
        sent = {"serial": serial, "warning": True, "updated_time": T0 + just_now()} if serial else {}
        return quake(name, night + seconds, north_km, magnitude=magnitude, **sent)

    def send(*reports):
        publish(mosquitto, reports)

    # Quiet watch: an old retained warning is silent. A distant M5, a test and an old catalogue are no alarms.
    kept = replace(shock("eew:kept", -600, -60, 5.5, 1), updated_time=T0 + night - 595)
    single("quakes/last", encode(kept), 1, True, "127.0.0.1", mosquitto.port)
    with serving(grace_s=600):
        expect("raised event:eew:kept")
        cli("import", saved(tmp_path / "old.jsonl", quake("file:old", magnitude=8.0)), "--config", config)
        send(shock("usgs:far", -100, 3000, 5.0), replace(shock("eew:test", -50, 0, 8.0, 1), test=True))

        # An M7, with revisions.
        send(shock("eew:main", 0, 60, 5.8, 1))
        assert expect("raised! event:eew:main")["priority"] == "high"
        alarms("acknowledge", "event:eew:main", "--operator", "ann")
        alarm = expect("acknowledged event:eew:main")
        assert (alarm["state"], alarm["acknowledged_by"]) == ("active", "ann")
        send(*(shock("eew:main", 0, 60, size, serial) for serial, size in ((2, 6.4), (4, 6.9), (5, 7.1), (3, 6.6))))
        alarm = expect("revised event:eew:main", "escalated! event:eew:main", "revised event:eew:main")
        assert (alarm["priority"], alarm["magnitude"], alarm["acknowledged_by"]) == ("critical", 7.1, None)
        send(shock("usgs:m7", 1, 62, 7.1))
        assert expect("revised event:eew:main")["records"] == ["eew:main", "usgs:m7"]

        # Aftershocks, too few to show a rupture.
        send(shock("usgs:a1", 60, 30, 5.0), shock("usgs:a2", 40, 60, 3.0), shock("usgs:a3", 120, 10, 4.4))
        assert expect("grouped event:eew:main", "grouped event:eew:main")["aftershocks"] == 2
        alarms("shelve", "--below", "4.5", "--region", "100,30.5,80", "--hours", "2", "--reason", "aftershocks")
        shelf = expect("shelved shelf")
        send(shock("usgs:a4", 150, 10, 4.4), shock("usgs:beneath", 180, 0, 5.4), shock("usgs:near", 210, 80, 6.3))
        expect("hid shelf", "raised! event:usgs:beneath", "raised! event:usgs:near")
        alarms("acknowledge", "--all", "--operator", "ann")
        expect(*(f"acknowledged event:{name}" for name in ("eew:kept", "eew:main", "usgs:beneath", "usgs:near")))

        # Two at once, of which one is a false alert.
        send(shock("eew:A", 400, -90, 6.8, 1), shock("eew:B", 402, 160, 6.6, 1))
        expect("raised! event:eew:A", "raised! event:eew:B")
        alarms("acknowledge", "event:eew:A", "--operator", "ann")
        expect("acknowledged event:eew:A")
        send(cancellation("eew:A", serial=3))
        alarm = expect("cancelled! event:eew:A")
        assert (alarm["state"], alarm["magnitude"], alarm["acknowledged_by"]) == ("cancelled", 6.8, None)
        send(shock("eew:A", 400, -90, 7.5, 2), shock("eew:B", 402, 165, 6.6, 2))
        assert expect("revised event:eew:B")["state"] == "active"
        wait_until(lambda: len(Journal(log).recall()) == len(published) == len(told), "the log and the broker")
        assert sorted((body for _, body in published), key=subject) == sorted(told, key=subject)
        assert errors.read_text().count("ALARM") == sum(one.get("sounds", 0) for one in told) == 7
        before = alarms("--open")
        assert sorted(json.loads(alarms("--format", "json")), key=subject) == sorted(told, key=subject)
        last = json.loads(alarms("--open", "--format", "json"))
        assert len(last) == len(before.splitlines()) - 1 and all(one in told for one in last)

    # Handover, after a crash. The shelf still hides, the mainshock still groups, and nothing old sounds.
    with serving(grace_s=8) as serve:
        assert alarms("--open") == before
        assert [line.split()[3] for line in before.splitlines() if "UNACK" in line] == ["event:eew:A", "event:eew:B"]
        send(shock("usgs:a5", 500, 10, 4.4))
        assert expect("hid shelf")["hidden"] == 2
        wait_until(lambda: len(Journal(log).recall()) == len(told), "the log, from which the command takes the shelf")
        alarms("unshelve", shelf["id"], "--operator", "bo")
        expect("unshelved shelf")
        send(shock("usgs:a1", 60, 30, 5.1), shock("usgs:a6", 530, 10, 4.4))
        assert expect("grouped event:eew:main")["aftershocks"] == 3

        # The broker goes, which is both the feed and an output.
        mosquitto.stop()
        output = f"fault:output:{addresses['broker']}"
        expect("raised! feed:warnings", f"raised! {output}")
        assert any(one["alarm"]["text"].startswith("Blind on warnings since 20") for one in told[-2:])
        mosquitto.start()
        expect("cleared feed:warnings", f"cleared {output}")
        serve.terminate()
        assert serve.wait(90) == 0
    lines = alarms().splitlines()[1:]
    assert [line.split()[1] for line in lines] == [one["what"] for one in sorted(told, key=lambda one: one["time"])]
    assert [line.split()[2] for line in lines if "unshelved" in line] == ["bo"]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["acknowledge"], 2, "either the ids"),
        (["acknowledge", "event:none"], 1, "no such alarm"),
        (["--open", "acknowledge", "--all"], 2, "options after `acknowledge`"),
        (["shelve", "--below", "4", "--region", "1,2", "--hours", "1", "--reason", "x"], 2, "LON,LAT,RADIUS_KM"),
        (["shelve", "--below", "4", "--region", "1,2,3", "--hours", "999", "--reason", "x"], 1, "within 7 days"),
    ],
)
def test_a_mistake_is_one_line_and_logs_nothing(cli, log, store_path, arguments, status, cause):
    ended, _, errors = cli("alarms", *arguments, "--store", store_path)
    assert (ended, errors.count("\n"), cause in errors, log.last_action) == (status, 1, True, 0)


def test_the_outputs_are_tested_without_a_watch_or_a_store(tmp_path, mosquitto, published, webhook, cli):
    config = tmp_path / "room.toml"
    alarms = f'[alarms]\nsound = false\noutput = [{{ url = "{webhook.url}" }}]'
    config.write_text(f'hub.publish = "{mosquitto.url("out")}"\n{alarms}')
    status, printed, _ = cli("alarms", "test", "--config", config, "--operator", "ann")
    assert (status, [line.split()[-1] for line in printed.splitlines()]) == (0, ["result", "ok", "ok"])
    steps = [body for _, _, body in webhook.posts]
    assert [(one["alarm"]["id"], one["what"], one["sounds"]) for one in steps] == [
        ("fault:test", "raised", True),
        ("fault:test", "cleared", False),
    ]
    wait_until(lambda: published == [("out/v1/alarms/fault", one) for one in steps], "the broker's copy")


@pytest.mark.parametrize("status", [404, 503])
def test_a_test_names_each_output_that_fails_and_why(tmp_path, mosquitto, webhook, cli, status):
    config, webhook.statuses = tmp_path / "room.toml", [status] * 9
    config.write_text(f'alarms.output = [{{ url = "{webhook.url}" }}, {{ url = "{mosquitto.url("out")}" }}]')
    mosquitto.stop()
    code, printed, error = cli("alarms", "test", "--config", config)
    hook, broker, sound = printed.splitlines()[1:]
    assert (code, str(status) in hook, "refused" in broker, "no device" in sound) == (1, True, True, True)
    assert "3 of 3 outputs failed" in error
