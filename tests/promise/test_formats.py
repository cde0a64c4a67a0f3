"""Agencies' own warnings alarm from socket to webhook, and their drills do not."""

import time

import pytest

from tests.promise.parts.rig import Watch
from tests.support.agency_lists import TAIWAN_WARNING
from tests.support.jma_xml import WARNING, bulletin, earthquake, forecast, local

ONCE = [("raised", "critical")]


@pytest.fixture(scope="module")
def watch(shared_rig):
    return Watch(shared_rig, shared_rig.stream("taiwan", preset="wolfx-taiwan"))


def test_taiwan_s_warning_alarms_by_its_preset_and_is_cancelled(watch):
    site, now = watch.site(), time.time()
    times = {"OriginTime": local(now - 3, 8)[:19].replace("T", " "), "ReportTime": local(now, 8)[:19].replace("T", " ")}
    warning = TAIWAN_WARNING | times | {"type": "cwa_eew", "Latitude": site.latitude + 0.1, "Longitude": site.longitude}
    watch.send(warning | {"Magunitude": 7.5}, by="taiwan")
    [alarm] = watch.hook.alarms(site)
    assert (watch.hook.sounded(site), alarm["magnitude"], alarm["records"]) == (ONCE, 7.5, ["cwa-eew:1100041"])
    watch.send(warning | {"ReportNum": 3, "isCancel": True}, by="taiwan")
    assert watch.hook.at(site)[-1].what == "cancelled"


def jma_warning(site, **details):
    now = time.time()
    quake = earthquake(now - 3, f"{site.latitude + 0.1:+.1f}{site.longitude:+.1f}-10000/", "7.5")
    body = "" if "kind" in details else quake + forecast("6+", "7")
    return bulletin(WARNING, body, event=site.name, sent=now, **details).encode()


def test_jma_s_warning_alarms_and_only_a_real_cancellation_ends_it(watch):
    site = watch.site()
    watch.send(jma_warning(site))
    watch.send(jma_warning(site, kind="取消", status="訓練"))
    assert (watch.hook.sounded(site), watch.hook.alarms(site)[0]["state"]) == (ONCE, "active")
    watch.send(jma_warning(site, kind="取消"))
    assert watch.hook.at(site)[-1].what == "cancelled"


@pytest.mark.parametrize("status", ["訓練", "試験"])
def test_jma_s_drill_does_not_alarm_as_real(watch, status):
    site = watch.site()
    watch.send(jma_warning(site, status=status))
    assert not watch.hook.at(site)
    watch.send(jma_warning(site))
    assert watch.hook.sounded(site) == ONCE
