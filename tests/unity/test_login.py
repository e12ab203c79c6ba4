"""What a shared headset keeps and shows of a join code."""

import pytest

import vrflow
from tests.client.toy_server import CODE, ToyServer
from tests.server.rig import serving


@pytest.fixture
def server():
    with ToyServer(code=CODE) as running:
        yield running


def shown(app):
    app.until(lambda _: app.locate("Join code"))
    return app.call("App.Read", label="Address") + app.call("App.Read", label="Join code")


def kept(app):
    return "".join(path.read_text() for path in (app.folder / "notes").iterdir())


@pytest.mark.parametrize(("role", "is_kept"), [("viewer", True), ("trainee", True), ("instructor", False)])
def test_a_code_is_kept_only_once_it_has_let_in_no_more_than_a_trainee(mono, server, start, role, is_kept):
    with start(mono, server.url, rig="headset", role=role) as app:
        app.click("Your name", *"al", "Join code", *"wrong", "Connect")
        app.reach("Refused")
        assert "wrong" not in kept(app)
        app.click(*CODE)
        assert CODE in shown(app)
        app.click("Connect")
        app.ready()
        assert (CODE in kept(app)) == is_kept
    start(mono, server.url, rig="headset", role=role).reach("Live" if is_kept else "Refused")
    assert (server.hellos[-1].name == "al") if is_kept else len(server.hellos) == 1


@pytest.mark.parametrize("given", [{"code": CODE}, {"link": f"/#code={CODE}"}], ids=["field", "link"])
def test_a_code_that_the_user_did_not_just_type_cannot_be_read_off_the_menu(mono, server, start, given):
    app = start(mono, server.url + given.get("link", ""), rig="headset", code=given.get("code", ""))
    app.ready()
    app.click("Server")
    assert shown(app).endswith("|********")
    app.click("Connect")
    app.ready()
    app.click("Server", "Join code", "Erase")
    assert shown(app).rstrip("/|") == server.url


def test_a_press_counts_even_if_the_link_changes_in_the_same_picture(mono, server, start):
    app = start(mono, server.url, rig="headset", code=CODE)
    before = app.ready().state
    app.click("Server")
    app.aim(app.locate("Your name"))
    app.call("App.Pause", paused=True)
    app.pull(True)
    assert app.now.state != before
    assert app.call("App.Read", label="Your name") == "|"


def test_the_instructors_code_is_not_offered_to_the_next_wearer(mono, server, start):
    app = start(mono, server.url, rig="headset", code=CODE, role="instructor")
    app.ready()
    app.click("Server")
    assert shown(app).rstrip("|") == server.url


def test_a_trainee_corrects_their_name_and_comes_back_by_pin(mono, start):
    with serving(source="live", rate=10) as running:
        app = start(mono, running.url, rig="headset", name="ez")
        first = app.until(lambda now: now.pin and app.locate("Server"))
        app.click("Server", "Your name", "e", "Correct my name")
        assert app.until(lambda now: now.name == "eze" and app.locate("Server")).client == first.client
        app.click("Server", "PIN, if you have one", *first.pin, "Connect")
        assert app.until(lambda now: now.pin and app.locate("Server")).client == first.client


def test_a_namesake_is_told_to_type_their_pin(drawn):
    with serving(source="live", rate=10) as running, vrflow.connect(running.url, role="trainee", name="ez"):
        app = drawn(running.url, rig="headset", name="ez")
        app.until(lambda _: app.call("App.Wrote", text="Someone in this class has that name"))
