import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]


def normal(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_pyproject_names_every_import_and_requires_nothing_unused():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    required = set(map(normal, project["dependencies"]))
    extras = {
        normal(r)
        for extra in ("mesh", "davis", "cluster", "video", "sound")
        for r in project["optional-dependencies"][extra]
    }
    imported = set()
    for path in (ROOT / "vrflow").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (
                    [node.module]
                    if isinstance(node, ast.ImportFrom)
                    else [alias.name for alias in node.names]
                )
                imported |= {name.partition(".")[0] for name in names}
    providers = packages_distributions()
    used = set()
    for module in imported - sys.stdlib_module_names - {"vrflow"}:
        candidates = set(map(normal, providers.get(module, [module])))
        assert candidates & (required | extras), f"pyproject.toml does not name {module}"
        used |= candidates
    assert required - used <= {"pyopengl"}  # vispy imports it, without requiring it


def test_links_in_the_docs_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        prose = re.sub(r"(`+).*?\1", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
                slugs = {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
                assert anchor in slugs, f"{page.name} links to {target}#{anchor}"
