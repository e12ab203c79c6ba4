"""That spray is seen where the server counts it."""

import msgspec
import numpy as np
import pytest

from tests.scenes.deicing.test_spray import blowing, nozzle
from tests.server.rig import serving
from tests.web.browser import script
from tests.web.pictures import middle_of
from vrflow.scenes.deicing.display import plumes
from vrflow.scenes.deicing.physics.spray import PATTERNS, position_of
from vrflow.scenes.deicing.wing import INLET


@pytest.fixture(scope="module")
def page():
    with serving(scene="deicing") as running:
        yield running.at.page


def test_each_pattern_is_drawn_landing_where_its_parcels_do_in_a_gust(visit, page):
    tab = visit(page + "?watch", then=script("spray.js")).live()
    for name, pattern in PATTERNS.items():
        held = nozzle((1.0, 3.8 if name == "Cone" else 5.1, 4.5), (0.1, -1.0, 0.0), name)
        air = blowing(9.0, -6.0)
        source, _ = plumes.spray(held, air)
        landings = np.concatenate(
            [air.carry(held.position, held.direction, pattern, step) for step in range(20)]
        )
        landed = position_of(landings).mean(0)
        # A streak is drawn at the depth of its middle, which is 9 ms behind the drop at its head.
        middle = landed + (held.position - landed) * 0.009 / landings["seconds"].mean()
        drawn = tab.run("given => drawnLanding(...given)", [msgspec.to_builtins(source), middle.tolist()])
        assert np.linalg.norm(drawn - landed[::2]) < 0.04, name


def test_spray_into_the_inlet_with_a_mouse_is_seen(visit, page):
    tab = visit(page, size=(1100, 400)).live()
    box = tab.page.locator("main").bounding_box()
    camera = {"target": np.add(INLET, (0.3, 0, 0)).tolist(), "distance": 4, "yaw": -1.3, "pitch": 0.1}
    tab.run("camera => Object.assign(app.screen.steering.camera, camera)", camera)
    tab.page.add_style_tag(content=".cards, .notices { display: none }")
    tab.run("app.show.stage.drawTool = () => {}")
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    tab.page.mouse.move(*middle)
    tab.page.mouse.down()
    tab.until(lambda: "engine inlet" in tab.text("body"))
    tab.run("pace.draw(4)")
    near = {"x": middle[0] - 70, "y": middle[1] - 70, "width": 140, "height": 140}
    orange = middle_of(tab.screenshot(1), near, lambda r, g, b: r > b + 40)
    np.testing.assert_allclose(orange, middle, atol=40)
