"""Both runtimes at once, against the real server and the scenes that it ships."""

import numpy as np
import psutil
import pytest

import vrflow
from tests.server.rig import metrics, serving, wait_for
from tests.unity.driver import MIRROR
from tests.unity.relay import Relay


@pytest.fixture
def runners(mono, dotnet):
    return mono, dotnet


def upstream_speed(app):
    to_world = np.linalg.inv(np.reshape(app.now.to_uv, (4, 4)))
    return app.call("App.Sample", at=((0.02, 0.8, 0, 1) @ to_world)[:3])["velocity"][0]


def difference(app, python):
    """The mean, in m/s. A newer forecast may have reached the Python client meanwhile."""
    t, fields = app.stream()
    frame = python.sample(t=t)
    return np.nanmean(np.abs(fields - [frame.fields["u"], frame.fields["v"]])) if frame else np.inf


def test_the_cylinder_streams_steers_and_outlasts_a_long_pause_and_a_restart(runners, start):
    with serving(scene="cylinder", time_scale=0.05) as server, Relay(server.url) as relay:
        apps = [start(runner, relay.url, rig="headset") for runner in runners]
        with vrflow.connect(server.url) as python:
            for app in apps:
                app.ready()
                app.until(lambda _, app=app: difference(app, python) < 0.005)

        for app, share in zip(apps, (0.7, 0.58), strict=True):
            before = app.step().settings["inflow"]
            app.click("Inflow", share=share)
            wanted = app.until(lambda now, old=before: now.settings["inflow"] != old).settings["inflow"]
            assert abs(wanted - before) > 0.4
            app.until(lambda _, app=app, wanted=wanted: abs(upstream_speed(app) - wanted) < 0.15)

        # As when a headset sleeps: every thread stands still, until the server has given them up.
        ids, processes = [app.step().client for app in apps], [psutil.Process(r.process.pid) for r in runners]
        try:
            for process in processes:
                process.suspend()
            wait_for(lambda: not metrics(server.at.page)["vrflow_clients[trainee]"], every=0.2)
        finally:
            for process in processes:
                process.resume()
        for app, client in zip(apps, ids, strict=True):
            asleep = app.now.t
            assert app.until(lambda now, t=asleep: now.status == "" and now.t > t + 0.2).client == client
            assert (app.now.restarts, app.now.fetched) == (0, 0)

        server.loop.call_soon_threadsafe(server.server.stop)
        for app in apps:
            app.reach("Reconnecting")
        server.ended.result(60)
        with serving(scene="cylinder", port=int(server.url.split(":")[-1])):
            for app in apps:
                assert app.until(lambda now: now.restarts and now.status == "").fetched == 0
                app.until(lambda _, app=app: abs(upstream_speed(app) - 4.2) < 0.15)


def test_a_user_joins_from_inside_the_headset_and_sprays_ice_away(runners, start):
    with serving(scene="deicing", lan=True, host="127.0.0.1") as server:
        lan, spots = server.at.lan, [np.array([2.2, 2.8, 6.0]), np.array([1.6, 2.8, 4.0])]
        with start(runners[0], lan.url.replace("wss:", "ws:")) as mistaken:
            assert "type wss://" in mistaken.reach("Reconnecting").status
        apps = [start(runner, "", rig="headset") for runner in runners]
        for app, spot, name in zip(apps, spots, ("Al", "Bo"), strict=True):
            app.click(*lan.url, "Join code", *lan.codes["trainee"].lower(), "Your name", "Shift", *name)
            app.click("Connect")
            assert app.reach("NeedsTrust").check == lan.check
            app.click(lan.check, "Yes, it matches")
            assert app.ready().role == "trainee"
            app.until(lambda _, app=app: app.columns("left-wing"))
            app.aim(spot * MIRROR, start=(spot + np.array([0, 1.3, 0])) * MIRROR)

        def ice_at(app, spot):
            x, _, z = server.server.service.world.logic.layers[0].points.T
            return np.count_nonzero(
                app.columns("left-wing")["frost"][np.hypot(x - spot[0], z - spot[2]) < 0.2]
            )

        aside = np.array([2.6, 2.8, 8.0])
        before = [ice_at(apps[0], spot) for spot in (*spots, aside)]
        assert min(before) > 10
        for app in apps:
            app.pull(True)
        wait_for(lambda: all(app.step() for app in apps) and all(ice_at(apps[0], s) < 3 for s in spots))
        assert ice_at(apps[1], aside) == before[2]
        for app in apps:
            app.pull(False)
        # Spray that is still on its way takes a Finish back.
        wait_for(
            lambda: [app.click("Finish") for app in apps] and "result" in dict(apps[0].now.events), every=0.2
        )
        trainees = server.server.service.world.logic.exercise.trainees.values()
        assert [trainee.name for trainee in trainees] == ["Al", "Bo"]

        # The next launch needs no typing and asks no question.
        apps[0].call("App.Stop")
        start(runners[0], "", rig="headset").ready()


def test_a_headset_freezes_its_own_picture_and_comes_back_to_the_present(mono, start):
    with serving() as server:
        app = start(mono, server.url, rig="headset")
        app.ready()

        def press(label):
            while not app.locate(label):
                app.click(
                    next(filter(app.locate, (f"More {n}/{of}" for of in (2, 3, 4) for n in range(1, 5))))
                )
            app.click(label)

        press("Step back")
        app.until(lambda now: now.conditions[:1] == ["Frozen"])
        t = app.stream()[0]
        press("Step back")
        app.until(lambda _: app.stream()[0] < t)
        press("Show")  # a choice goes on to its next option
        app.until(lambda now: now.conditions[:1] == ["Live"] and app.stream()[0] > t)


@pytest.mark.parametrize(("scene", "most_read"), [("cylinder", 8e6), ("wing", 25e6)])
def test_a_shipped_flow_fits_a_headset(drawn, scene, most_read):
    with serving(scene=scene) as server:
        app = drawn(server.url, rig="headset", largest=4096)
        app.ready()
        read, held = app.count_bytes()
    assert read <= most_read and held <= 100e6
