import re
import time

import vrflow
from tests.server.rig import serving, wait_for
from vrflow.scenes.deicing.wing import INLET


def watch_the_first_fault(tab):
    tab.page.get_by_label("Debriefs").get_by_role("button", name="View").first.click()
    link = tab.page.frame_locator("iframe").get_by_role("link", name="Watch").first
    address = link.get_attribute("href")
    link.click()
    return address


def test_a_debriefs_link_plays_the_recording_from_just_before_the_fault(visit, tmp_path):
    recording = tmp_path / "a & b.mcap"
    with serving(scene="deicing", record=recording) as running:
        with vrflow.connect(running.url, role="trainee", name="Ada") as ada:
            wait_for(lambda: ada.wall() > 4.5)
            into_the_inlet = (INLET[0] - 1, *INLET[1:]), (1, 0, 0), 1.0
            wait_for(
                lambda: ada.pose("nozzle", *into_the_inlet) or any(e.kind == "no-spray" for e in ada.events())
            )
            hit = ada.wall()
            time.sleep(0.1)
            ada.set("finish")
            wait_for(lambda: any(event.kind == "result" for event in ada.events()))
        tab = visit(f"{running.at.page}instructor")
        address = watch_the_first_fault(tab)
        tab.until(lambda: 'in the recording "a & b.mcap"' in tab.text(".notices"))
        tab.page.close()
    at = float(re.search(r"at=([\d.]+)", address)[1])
    assert 1.5 <= at <= hit - 2.9

    with serving(source=recording) as playing, vrflow.connect(playing.url, role="instructor") as other:
        steering = playing.server.service._steering.head
        sought = []
        steering.seek = lambda position, seek=steering.seek: sought.append(position) or seek(position)
        tab = visit(address.replace("http://127.0.0.1:8765/", playing.at.page))
        tab.until(lambda: sought == [at])
        other.set("replay.position", steering.length)
        watch_the_first_fault(tab)
        tab.until(lambda: sought == [at, steering.length, at])
        assert not tab.page.locator("dialog[open]").count()
