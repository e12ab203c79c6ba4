import pytest

import vrflow
from tests.server.rig import serving

NAME = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def lan():
    with serving(scene="deicing", lan=True, host="127.0.0.1") as running:
        yield running.at.lan


def address(lan, path="", role=None):
    return lan.page.partition("#")[0] + path + (f"#code={lan.codes[role]}" if role else "")


def test_a_trainee_joins_by_code_but_cannot_use_the_instructors_page(lan, visit):
    tab = visit(address(lan))
    page = tab.page
    tab.until(lambda: "needs a join code" in tab.text("dialog"))
    page.get_by_label("Your name").fill(NAME)
    page.get_by_label("Join code").fill(lan.codes["trainee"].lower())
    page.keyboard.press("Enter")
    tab.live()
    assert tab.text("header .name") == NAME
    assert page.locator("table:visible, img").count() == 0

    tab.open(address(lan, "instructor", "trainee"))
    tab.until(lambda: "the trainee's join code" in tab.text("dialog"))
    assert tab.run("app.show") is None and page.locator("table, aside button").count() == 0


def test_a_scanned_link_asks_for_a_name_and_a_headset_handed_on_starts_afresh(lan, visit):
    tab = visit(address(lan, "?plain", "trainee"), size=(600, 400))

    def answer(name, button, welcomed):
        tab.page.get_by_label("Your name").fill(name)
        tab.page.get_by_role("dialog").get_by_role("button", name=button).click()
        tab.until(lambda: tab.text("header .name") == welcomed)
        return tab.run("app.link.welcome.client")

    with vrflow.connect(lan.url, name="Sam", code=lan.codes["trainee"], check=lan.check):
        first = answer("Sam", "Join", "Sam (2)")
        assert "called Sam too" in tab.text("dialog[open]")
        assert answer("Sam B", "Join", "Sam B") == first
    tab.page.locator("header .name").click()
    assert answer("Sam Brown", "Correct", "Sam Brown") == first
    tab.page.locator("header .name").click()
    assert answer("Kim", "someone new", "Kim") != first
    assert not tab.page.get_by_role("button", name="Invite").is_visible()


def test_the_instructor_runs_an_attempt_and_reads_its_debrief(lan, visit):
    tab = visit(address(lan, "instructor", "instructor"), size=(1100, 700)).live()
    page = tab.page
    assert "code" not in page.url
    page.get_by_role("button", name="Invite").click()
    shown = tab.until(lambda: tab.text(".invitation"))
    assert [role for role, code in lan.codes.items() if code in shown] == ["trainee"]
    page.get_by_role("button", name="Close").click()
    options = {"role": "trainee", "name": NAME, "code": lan.codes["trainee"], "check": lan.check}
    with vrflow.connect(lan.url, **options) as trainee:
        page.get_by_role("radio", name="Gusty crosswind").check()
        tab.until(lambda: "Gusty crosswind" in tab.text(".cards"))
        page.get_by_role("slider", name="Air").press("Home")
        coldest = float(page.get_by_role("slider", name="Air").get_attribute("min"))
        tab.until(lambda: trainee.setting("air_celsius").value == coldest)
        assert not trainee.setting("air_celsius").enabled
        page.get_by_role("button", name="Start").click()

        def spraying():
            trainee.pose("nozzle", (2.2, 4, 6), (0, -1, 0), 1)
            return (
                page.get_by_label("People")
                .get_by_role("row")
                .filter(has_text=NAME, visible=True)
                .filter(has_text="so far")
                .count()
            )

        tab.until(spraying)
        assert "frames/s" in tab.text("[aria-label=People]") and "good" in tab.text("[aria-label=Sensors]")
        trainee.set("finish")
        row = page.get_by_label("Debriefs").get_by_role("row").filter(has_text=NAME)
        view, table = row.get_by_role("button", name="View"), page.get_by_label("Debriefs")
        assert view.bounding_box()["x"] < table.bounding_box()["width"] - 40  # with no scrolling
        view.click()

    debrief = page.frame_locator("iframe")
    debrief.get_by_text(NAME).first.wait_for()
    assert page.locator("iframe").get_attribute("sandbox") == "allow-same-origin"
    assert page.locator("img").count() == debrief.locator("img[src=x]").count() == 0
    page.get_by_role("button", name="Close").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert NAME in download.value.path().read_text("utf-8")
