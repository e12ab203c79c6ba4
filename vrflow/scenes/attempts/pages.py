"""Debriefs: HTML files that need nothing else and hold no script. A trainee's name stands in `<bdi>`."""

import re
from html import escape

from vrflow.gradebook.results import Contents

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1b2430; background: #fff }
body { max-width: 860px; margin: 2em auto; padding: 0 1em }
h1 { margin-bottom: 0 }
h2 { margin: 1.6em 0 .4em; font-size: 1.1em }
small, .quiet { color: #5c6877 }
.verdict { font-size: 1.3em; padding: .6em .9em; border-radius: 8px; color: #fff; background: #4a5668 }
.pass { background: #1c7c46 }
.fail { background: #b3123f }
table { border-collapse: collapse; width: 100% }
td, th { padding: .35em .6em; border-bottom: 1px solid #dde2e8; text-align: right }
td:first-child, th:first-child, .words td, .words th { text-align: left; overflow-wrap: break-word }
.words td:first-child { width: 7em }
.marks { display: grid; grid-template-columns: repeat(auto-fill, minmax(9.2em, 1fr)); gap: .3em }
.marks div { padding: .3em .5em; border-radius: 6px; background: #f1f4f7; line-height: 1.3 }
.marks .lost { background: #fde3e8 }
svg { width: 100%; font-size: 13px }
.path { fill: none; stroke-width: 1; stroke-linejoin: round; stroke-linecap: round; opacity: .55 }
.badges text { fill: #fff; stroke: none; font-weight: 600; text-anchor: middle }
.key { display: inline-block; width: 1em; height: 1em; margin: 0 .3em 0 1em; vertical-align: -2px }
@media (max-width: 600px) { body { font-size: 12px; margin: 1em auto } td, th { padding: .3em .2em } }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_NAME = re.compile(r"<bdi>(.*?)</bdi>")
_ROW_OF_A_NAME = re.compile(r"<tr><td><bdi>(.*?)</bdi>.*?(?=<tr>|</table>)", re.DOTALL)


def page(title: str, body: str) -> bytes:
    """`title` is text, and `body` markup."""
    return f"""<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>Debrief: {escape(title)}</title><style>{_STYLE}</style>
{body}
</html>""".encode()


def name(text: str) -> str:
    return f"<bdi>{escape(text)}</bdi>"


def as_read_by(contents: Contents, trainee: str | None = None) -> bytes | None:
    """The page with today's names. A `trainee`'s copy names no one else, and lacks the others' rows."""
    if not contents.page:
        return None
    text = contents.page.decode(errors="surrogateescape")
    names = {escape(each.name_then): name(each.name) for each in contents.credits}
    others = {escape(each.name_then) for each in contents.credits if trainee not in (None, each.person)}
    names |= dict.fromkeys(others, "A crew mate")
    text = _ROW_OF_A_NAME.sub(lambda row: "" if row[1] in others else row[0], text)
    return _NAME.sub(lambda found: names.get(found[1], found[0]), text).encode(errors="surrogateescape")
