"""Each client's copy of the shaders in shaders/. It needs glslangValidator and spirv-cross."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from generate import ROOT

SOURCES = ROOT / "shaders"
TOOLS = ("glslangValidator", "spirv-cross")
_NOTICE = "// Generated from shaders/ by `python -m generate`. Do not edit.\n"
_DESKTOP = ("--no-es", "--version", "120", "--no-420pack-extension")
_WEB = ("--es", "--version", "300")
_INCLUDE = re.compile(r'^#include "(?:\.\./)?(.+)"\n', re.MULTILINE)
_VALUE = r"(?:float[234]?|int|bool|Varyings|Top)"
_FUNCTION = re.compile(rf"^{_VALUE} (\w+)\(([^)]*)\)", re.MULTILINE)
_GLSL_UNIFORM = re.compile(r"\b(\w+ (u_\w+));$", re.MULTILINE)
_GLSL_BLOCK = re.compile(
    r"^(?:struct (?=Varyings|Top)|\w+ (?=\w+\())(\w+).*?^};?\n", re.MULTILINE | re.DOTALL
)


def generated() -> dict[Path, str]:
    """The text that each generated file should have."""
    shared = {path.stem: path.read_text("utf-8") for path in sorted(SOURCES.glob("*.hlsl"))}
    passes = {path.stem: path.read_text("utf-8") for path in sorted(SOURCES.glob("passes/*.hlsl"))}
    maths, drawing = shared["vrflow"], shared["drawing"]
    sources = shared | {f"passes/{name}": text for name, text in passes.items()}
    unity = {name.title(): _INCLUDE.sub(_capitalised, text) for name, text in sources.items()}
    viewer = _translate(maths, drawing, passes, _DESKTOP)
    del passes["marks"]  # the browser's marks are meshes
    web = _translate(maths, "#define VRF_COMETS\n" + drawing, passes, _WEB)
    parts = "".join(f"  {name}: `\n{text}`,\n" for name, text in web.items())
    files = {"vrflow/web/glsl.js": f"export const GLSL = {{\n{parts}}};\n"}
    files |= {f"vrflow/viewer/glsl/generated/{name}.glsl": text for name, text in viewer.items()}
    files |= {f"unity_client/Runtime/Shaders/{name}.hlsl": text for name, text in unity.items()}
    return {ROOT / name: _NOTICE + text for name, text in files.items()}


def _translate(maths: str, drawing: str, passes: dict[str, str], dialect: tuple[str, ...]) -> dict[str, str]:
    """Each source in GLSL, without what the sources that go before it declare."""
    before = {"vrflow": [], "drawing": ["vrflow"]}
    before |= {name: ["vrflow", "drawing"][: 1 + ("Varyings" in text)] for name, text in passes.items()}
    sources = {"vrflow": maths, "drawing": drawing} | passes
    declared: dict[str, dict[str, str]] = {}
    texts = {}
    for name, earlier in before.items():
        declared[name] = _declarations("".join(sources[each] for each in [*earlier, name]), dialect)
        known = declared[earlier[-1]] if earlier else {}
        texts[name] = "".join(text for key, text in declared[name].items() if key not in known)
    return texts


def _declarations(source: str, dialect: tuple[str, ...]) -> dict[str, str]:
    """Uniforms, types and functions by name, with no version line or entry point."""
    with tempfile.TemporaryDirectory() as folder:
        hlsl, spirv = Path(folder, "all.hlsl"), Path(folder, "all.spv")
        hlsl.write_text(_FUNCTION.sub(_by_value, _whole(source)) + _entry_point(source), "utf-8")
        # Unoptimised, or the functions would be inlined away.
        options = ["-D", "-V", "-Od", "--hlsl-dx9-compatible", "--auto-map-bindings", "-S", "frag"]
        _run("glslangValidator", *options, "-e", "everything", hlsl, "-o", spirv)
        glsl = _run("spirv-cross", spirv, "--glsl-emit-ubo-as-plain-uniforms", *dialect)
    # Each binding sets its own default precision, and the uniforms leave the block that HLSL put them in.
    glsl = re.sub(r"\b\w+\.(?=u_)|\bhighp ", "", glsl)
    glsl = re.sub(r"\d+\.\d{9,}(?:e-\d+)?", lambda long: str(np.float32(long[0])), glsl)
    found = {name: f"uniform {text};\n" for text, name in _GLSL_UNIFORM.findall(glsl.partition("(")[0])}
    found |= {block[1]: f"\n{block[0]}" for block in _GLSL_BLOCK.finditer(glsl)}
    if "shade" in found:  # a vertex shader may not hold `discard`
        found["shade"] = f"\n#ifdef FRAGMENT{found['shade']}#endif\n"
    return {name: text for name, text in found.items() if name not in ("main", "_everything")}


def _by_value(function: re.Match[str]) -> str:
    """Without `const`, every argument is copied to a temporary of its own first."""
    return re.sub(rf"(?<=[(\s])(?={_VALUE} \w+[,)])", "const ", function[0])


def _entry_point(source: str) -> str:
    """spirv-cross keeps only the functions that an entry point reaches, so this one calls them all.

    It leaves out those of included files, of which a pass may need few.
    """
    calls = []
    for name, parameters in _FUNCTION.findall(source):
        types = re.findall(r"(\w+) \w+", parameters)
        arguments = ["anyTexture" if kind == "VRF_TEXTURE" else f"({kind})1" for kind in types]
        calls.append(f"{name}({', '.join(arguments)});")
    return f"sampler2D anyTexture;\nvoid everything() {{ {' '.join(calls)} }}\n"


def _capitalised(include: re.Match[str]) -> str:
    return include[0].replace(include[1], include[1].capitalize())


def _whole(source: str) -> str:
    """With each file that it includes written out in place."""
    return _INCLUDE.sub(lambda line: _whole((SOURCES / line[1]).read_text("utf-8")), source)


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)
    return done.stdout
