"""The browser client in Chromium: time to the first picture, script time a frame, and memory.

    python -m benchmarks.clients.browser                 # the timings
    python -m benchmarks.clients.browser --minutes 10    # memory alone

It needs chromium, and `npm install` in tests/web. With software GL the first picture includes the CPU's
drawing of it. Elsewhere every WebGL call is made, but with no vertices, so that script time is not drowned.
"""

import argparse
import os
import threading
import time
from contextlib import ExitStack, contextmanager
from itertools import cycle
from tempfile import TemporaryDirectory

import numpy as np
import psutil

import vrflow
from benchmarks.server.harness import RATE, quantity, row
from examples.deicing_trainees import POSES_A_SECOND, Habits, poses
from tests.web.browser import Tab, chromium
from vrflow.server.launch import serve_in_subprocess

SCENES = ("cylinder", "deicing", "wing")
SERVED = {"deicing": ("--scenario", "two-step-snow")}  # the whole aircraft, with its trucks
SCRIPT_EVENTS = ("FireAnimationFrame", "FunctionCall", "RunMicrotasks")
SIZE = (900, 520)
SMALL = (480, 240)  # script time is the same at any size, and software GL keeps its frame rate

CACHED = """async () => {
    const [name] = await caches.keys();
    return name && (await (await caches.open(name)).keys()).length;
}"""

# Gives the page's clock when a picture with the flow in it has been submitted, and when it is finished.
FIRST_PICTURE = """
Object.assign(pace, {milliseconds: 0, rasterise: "all"});
globalThis.first = new Promise(async (resolve) => {
  while (!document.querySelector("canvas")) await pace.draw(1);
  const {app} = await import(document.scripts[0].src);
  while (!(app.show?.stage?.ready && app.show.lead.shown)) await pace.draw(1);
  const submitted = performance.now();
  app.gl.readPixels(0, 0, 1, 1, app.gl.RGBA, app.gl.UNSIGNED_BYTE, new Uint8Array(4));
  resolve([submitted / 1000, performance.now() / 1000]);
  pace.held = true;
});
"""


def served(scene):
    return serve_in_subprocess("--scene", scene, *SERVED.get(scene, ()))


def first_pictures(context, scene, page):
    times = []
    for _ in range(4):
        tab = Tab(context, SIZE, then=FIRST_PICTURE).open(page)
        times.append(tab.run("first"))
        tab.until(CACHED)
        tab.page.wait_for_timeout(500 * (len(times) == 1))
        tab.page.close()
    cached = np.median(times[1:], axis=0)
    quantity(f"{scene}: first picture", times[0][1], "s")
    quantity(f"{scene}: first picture, basis cached (median of 3)", cached[1], "s")
    row("  the same two, up to the last WebGL call", f"{times[0][0]:.2f} s, {cached[0]:.2f} s")


@contextmanager
def colleagues(scene, url):
    """Three more trainees on the wing."""
    done = threading.Event()

    def work():
        with ExitStack() as stack:
            crew = [stack.enter_context(vrflow.connect(url, role="trainee", rate=2)) for _ in range(3)]
            paths = [cycle(poses(Habits(stretch=(n / 3, (n + 1) / 3)))) for n in range(3)]
            while not done.wait(1 / POSES_A_SECOND):
                for client, path in zip(crew, paths, strict=True):
                    client.pose("nozzle", *next(path))

    thread = threading.Thread(target=work)
    if scene == "deicing":
        thread.start()
    try:
        yield
    finally:
        done.set()
        if thread.ident:
            thread.join()


def at_work(context, scene, page, headset, milliseconds):
    """A tab whose user has every panel open and holds the trigger down."""
    tab = Tab(context, SMALL, headset).open(page).live()
    tab.run("ms => { pace.milliseconds = ms }", milliseconds)
    if not headset:
        box = tab.page.locator("main").bounding_box()
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        if scene == "cylinder":
            tab.page.get_by_role("radio", name="Probe").check()
            tab.page.mouse.click(*middle)
            tab.page.get_by_role("radio", name="Smoke wand").check()
        tab.page.mouse.move(*middle)
        tab.page.mouse.down()
        return tab
    tab.enter_headset()
    if scene == "cylinder":
        tab.press("Probe")
        tab.run("wearer.hold([0.1, 1.05, 0], [0, 0.9, -0.2]).then(() => wearer.click('trigger'))")
        tab.press("Smoke wand")
    ahead = [[-0.4, 1.05, -0.9], [-0.6, 0.6, -1.5]]  # of the user, wherever they stand or ride
    aim = [tab.run("point => wearer.inWorld(point)", point) for point in ahead]
    if scene == "cylinder":
        aim = [[-0.4, 1.05, 0], [-0.6, 0.9, -0.3]]
    tab.run("aim => wearer.hold(...aim).then(() => wearer.button('trigger', 1))", aim)
    return tab


def trace(context, tab, seconds):
    """The events of the page's main thread that have its CPU time, which other work does not swell."""
    tools, events, ended = context.new_cdp_session(tab.page), [], []
    tools.on("Tracing.dataCollected", lambda batch: events.extend(batch["value"]))
    tools.on("Tracing.tracingComplete", lambda _: ended.append(True))
    tools.send("Tracing.start", {"categories": "-*,devtools.timeline,v8.execute"})
    tab.page.wait_for_timeout(1000 * seconds)
    tools.send("Tracing.end")
    tab.until(lambda: ended)
    main = next((event["pid"], event["tid"]) for event in events if event["name"] == "FireAnimationFrame")
    return [event for event in events if (event["pid"], event["tid"]) == main and "tdur" in event]


def script_time(context, scene, page, headset):
    """A frame is its callback and a 90th of a second's other script: messages, decoding and timers."""
    tab = at_work(context, scene, page, headset, 0)
    tab.run("pace.warmUp(600)")
    events = trace(context, tab, 2.5)
    assert tab.run("app.show.hand.pose.trigger") == 1 and not tab.complaints, tab.complaints
    tab.page.close()
    frames, other, end = [], 0.0, 0
    for event in sorted(events, key=lambda event: (event["ts"], -event["dur"])):
        if event["name"] in SCRIPT_EVENTS and event["ts"] >= end:
            end = event["ts"] + event["dur"]
            if event["name"] == "FireAnimationFrame":
                frames.append(event["tdur"] / 1e6)
            else:
                other += event["tdur"] / 1e6
    seconds = (end - min(event["ts"] for event in events)) / 1e6
    each = np.mean(frames) + other / seconds / RATE
    where = "emulated headset" if headset else "flat"
    quantity(f"{scene}, {where}: script time a frame", each, "ms", 1000)
    figures = f"{1000 * np.mean(frames):.2f}, {1000 * max(frames):.1f} ms; {len(frames) / seconds:.0f}"
    row("  the callback's mean and longest; frames a second", figures)


def timings(scenes):
    for scene in scenes:
        with (
            served(scene) as server,
            TemporaryDirectory() as profile,
            chromium(profile) as context,
        ):
            first_pictures(context, scene, server.at.page)
            with colleagues(scene, server.url):
                for headset in (False, True):
                    script_time(context, scene, server.at.page, headset)


def memory(scenes, minutes):
    """Each scene flat and in the headset at once, at five pictures a second."""
    with ExitStack() as stack:
        servers = {scene: stack.enter_context(served(scene)) for scene in scenes}
        context = stack.enter_context(chromium()).new_context()
        tabs = {
            f"{scene}, {'emulated headset' if headset else 'flat'}": at_work(
                context, scene, server.at.page, headset, 200
            )
            for scene, server in servers.items()
            for headset in (False, True)
        }
        sessions = [context.new_cdp_session(tab.page) for tab in tabs.values()]
        start, samples = time.perf_counter(), []
        for step in range(1, 21):
            context.pages[0].wait_for_timeout(1000 * max(start + 3 * minutes * step - time.perf_counter(), 0))
            samples.append([*map(heap, sessions), resident()])
            # A fresh wing keeps the ice changing.
            if tab := tabs.get("deicing, flat"):
                tab.run("app.link.send({type: 'set', control: 'reset'})")
        assert not any(tab.complaints or tab.run("app.link.cutOff") for tab in tabs.values())
    early, late = np.median(samples[5:10], axis=0), np.median(samples[15:], axis=0)
    names = [*(f"{name}: heap and buffers" for name in tabs), "all of Chromium: resident"]
    for name, before, after in zip(names, early, late, strict=True):
        figure = f"{before / 1e6:.1f} -> {after / 1e6:.1f} MB"
        row(name, figure)
    print(f"Medians over the second and the last quarter of {minutes:g} minutes.")


def heap(tools):
    tools.send("HeapProfiler.collectGarbage")
    usage = tools.send("Runtime.getHeapUsage")
    return usage["usedSize"] + usage["backingStorageSize"] + usage["embedderHeapUsedSize"]


def resident():
    children = psutil.Process().children(recursive=True)
    return sum(child.memory_info().rss for child in children if "chrom" in child.name())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scene", choices=SCENES, help="one scene alone")
    parser.add_argument("--minutes", type=float, help="watch memory for this long, and time nothing")
    options = parser.parse_args()
    chosen = [options.scene] if options.scene else list(SCENES)
    with TemporaryDirectory() as home:
        os.environ["VRFLOW_HOME"] = home  # its attempts are no trainee's
        memory(chosen, options.minutes) if options.minutes else timings(chosen)
