"""A short visit to a plane, the de-icing scene and a volume, in Firefox and WebKit. Run `.ci/browsers`."""

import re
from urllib.parse import urlsplit

import numpy as np
import pytest

import vrflow
from tests.protocol import lopsided
from tests.server.rig import first, serving, wait_for
from tests.web.other_browsers import BROWSERS, Visit, launched
from tests.web.pictures import color_error, colors_at, field_layer, on_plane, pixels_of

pytestmark = pytest.mark.browsers

COUNT_CALLS = """
const calls = (window.calls = {dials: 0, unanswered: 0}), {fetch, WebSocket} = window;
window.WebSocket = new Proxy(WebSocket, {construct: (kind, given) => (calls.dials++, new kind(...given))});
window.fetch = (...given) => fetch(...given).catch((error) => (calls.unanswered++, Promise.reject(error)));
"""


@pytest.fixture(scope="module", params=BROWSERS)
def driver(request):
    with launched(request.param) as running:
        yield running


@pytest.fixture
def visit(driver):
    """Opens a page, which must report no error."""
    visits = []
    yield lambda address: visits.append(Visit(driver, address)) or visits[-1]
    complaints = visits[-1].complaints()
    driver.get("about:blank")
    assert complaints == []


def test_the_wake_is_drawn_as_the_python_client_has_it_and_moves_and_carries_smoke(visit):
    with serving(scene="cylinder") as running, vrflow.connect(running.url) as client:
        page = visit(running.at.page)

        def shot(after):
            """A picture, and the frame at the time on its clock, if the Python client has that time too."""
            picture, words = page.picture()
            t = float(clock[1]) if (clock := re.search(r"(\d+\.\d{4}) s", words)) else after
            first(client, lambda frame: frame.t > t)
            frame = client.sample(t=t)
            return (
                t > after
                and frame.t == t
                and (picture, frame, np.hypot(frame.fields["u"], frame.fields["v"]))
            )

        early, then, speed_then = wait_for(lambda: shot(0))
        late, now, speed_now = wait_for(
            lambda: (found := shot(then.t)) and (np.abs(found[2] - speed_then) > 1).mean() > 0.05 and found
        )
        changed = np.abs(speed_now - speed_then) > 1
        assert color_error(early, client, then, "Speed", speed_then, changed) < 10
        assert color_error(late, client, now, "Speed", speed_now, changed) < 10
        assert color_error(late, client, then, "Speed", speed_then, changed) > 25

        def smoke_trails_downstream():
            """It is white, and the flow beside the tip has little red."""
            red = colors_at(page.picture()[0], row, client.scene.viewpoint)[:, 0]
            return np.median(red[:17]) < 100 and np.median(red[23:]) > 150

        row = on_plane(field_layer(client), np.linspace(0.015, 0.035, 40), 0.1)
        with page.pressing(row[20], client.scene.viewpoint):
            wait_for(smoke_trails_downstream)


def test_the_frosted_wing_is_drawn_and_spray_dyes_it(visit):
    with serving(scene="deicing") as running, vrflow.connect(running.url) as client:
        page, viewpoint = visit(running.at.page), client.scene.viewpoint
        skin = next(layer for layer in client.scene.layers if layer.id == "left-wing").points
        skin = skin[np.linalg.norm(skin - viewpoint.target, axis=1) < 1]

        def dyed():
            red, _, blue = colors_at(page.picture()[0], skin, viewpoint).T
            return (red > blue + 40).sum()

        wait_for(lambda: np.median(colors_at(page.picture()[0], skin, viewpoint)) > 170)
        assert dyed() < 3
        with page.pressing(viewpoint.target, viewpoint):
            wait_for(lambda: dyed() > 15)


def test_a_volumes_vortex_is_drawn_at_its_point_of_the_world(visit):
    class Vortex(lopsided.Lopsided):
        shown = (lopsided.VORTICES, lopsided.TRACERS)

    def green(picture):
        return np.argwhere(picture[..., 1] > picture[..., 2] + 60)

    with serving(scene="cylinder", logic=Vortex) as running:
        page = visit(running.at.page)
        picture = wait_for(lambda: [shot] if len(green(shot := page.picture()[0])) > 100 else None)[0]
        box = {"x": 0, "y": 0, "width": picture.shape[1], "height": picture.shape[0]}
        core = np.ravel(pixels_of(np.array([lopsided.CORE_IN_WORLD]), lopsided.VIEWPOINT, box))
        np.testing.assert_allclose(green(picture).mean(0)[::-1], core, atol=8)


def test_no_socket_is_tried_until_a_stopped_server_is_back(visit):
    """So Firefox, which delays each socket by more for every one that has failed, comes back at once."""
    with serving(scene="cylinder") as running:
        page = visit(f"{running.at.page}?watch")
        page.run(COUNT_CALLS)
    page.reach("Disconnected")
    early, late = (
        wait_for(lambda count=count: (calls := page.run("return calls"))["unanswered"] >= count and calls)
        for count in (1, 4)
    )
    assert early["dials"] == late["dials"]
    with serving(scene="cylinder", port=urlsplit(running.url).port, zmq_port=0):
        page.reach("Live")
        assert page.run("return calls.dials") > late["dials"]
