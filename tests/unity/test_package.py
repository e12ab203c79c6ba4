"""What Unity would do with the package, as far as that can be done without it."""

import json
import math
import re

import pytest

import vrflow
from tests.unity import sync, toolchain
from tests.unity.driver import Thrown
from tests.unity.toolchain import CORE, HERE, PACKAGE, SHADERS, compile_csharp, sources

FIX = "run `python -m tests.unity.sync`"
INTERNET = '<uses-permission a:name="android.permission.INTERNET" {}/>'


def test_everything_has_a_meta_with_a_guid_of_its_own():
    metas = set(PACKAGE.rglob("*.meta"))
    assert metas == set(map(sync.meta_of, sync.assets())), FIX
    guids = {re.search(r"^guid: ([0-9a-f]{32})$", meta.read_text(), re.MULTILINE)[1] for meta in metas}
    assert len(guids) == len(metas)


def test_the_self_tests_sessions_are_the_golden_ones():
    for path, content in sync.sessions().items():
        assert path.read_bytes() == content, FIX


def test_the_manifest_matches_the_project_and_needs_only_unitys_own_modules():
    manifest = json.loads((PACKAGE / "package.json").read_text())
    assert manifest["version"] == vrflow.__version__
    assert all(name.startswith("com.unity.modules.") for name in manifest["dependencies"])
    assert all((PACKAGE / sample["path"]).is_dir() for sample in manifest["samples"])


@pytest.mark.usefixtures("sdk")
def test_each_assembly_compiles_with_only_what_its_definition_allows(tmp_path):
    stubs = HERE / "stubs"
    in_the_editor = "-d:UNITY_EDITOR,UNITY_ANDROID,ENABLE_LEGACY_INPUT_MANAGER"
    on_a_headset = "-d:UNITY_ANDROID,ENABLE_INPUT_SYSTEM,VRFLOW_INPUT_SYSTEM"
    built = {}

    def build(name, files, references, *options):
        references = [f"-r:{built[other]}" for other in references if other != "Unity.InputSystem"]
        built[name] = compile_csharp(tmp_path / f"{name}.dll", files, "-t:library", *references, *options)

    build("engine", [stubs / "UnityEngine.cs", stubs / "UnityInput.cs"], [])
    build("editor", [stubs / "UnityEditor.cs"], ["engine"])
    for folder in (CORE, PACKAGE / "Runtime" / "Engine", PACKAGE / "Editor"):
        definition = json.loads(next(folder.glob("*.asmdef")).read_text())
        references = definition["references"] + ["engine"] * (not definition.get("noEngineReferences"))
        references += ["editor"] * ("engine" in references)
        unsafe = ["-unsafe"] * definition.get("allowUnsafeCode", False)
        build(definition["name"], sources(folder), references, *unsafe, in_the_editor)
    build("player", sources(PACKAGE / "Runtime" / "Engine"), ["engine", "Vrflow.Core"], on_a_headset)
    manual = (PACKAGE.parent / "docs" / "unity.md").read_text("utf-8")
    for index, script in enumerate(re.findall("```csharp(.*?)```", manual, re.DOTALL)):
        (tmp_path / f"{index}.cs").write_text(script, "utf-8")
    build("sample", sources(PACKAGE / "Samples~") + sources(tmp_path), ["engine", "Vrflow", "Vrflow.Core"])


@pytest.mark.usefixtures("shader_tools")
@pytest.mark.parametrize("shader", sorted(PACKAGE.rglob("*.shader")), ids=lambda path: path.stem)
def test_a_shader_needs_no_more_than_opengl_es_3(shader, tmp_path):
    stages = toolchain.translate(shader, "--es", "--version", "300")
    for stage, text in zip(("vert", "frag"), stages, strict=True):
        assert ": require" not in text  # an extension
        (tmp_path / f"es.{stage}").write_text(text)
        toolchain.run("glslangValidator", tmp_path / f"es.{stage}")


def test_no_shader_uses_a_word_that_unitys_compiler_reserves():
    """glslang lets several of them pass as names."""
    reserved = (
        "point|line|triangle|sample|linear|centroid|shared|precise|pass|technique|texture|sampler|string"
    )
    reserved += "|compile|vector|matrix|half|fixed|min16float|interface|class|export|snorm|unorm"
    for path in (*PACKAGE.rglob("*.hlsl"), *PACKAGE.rglob("*.cginc"), *PACKAGE.rglob("*.shader")):
        code = re.sub(r'//.*|".*"', "", path.read_text("utf-8"))
        assert not re.findall(rf"\b(?:{reserved})\b", code), path.name


def test_every_shader_that_draws_stays_out_of_the_srp_batcher():
    """In Unity's manual, a property that is outside the buffer UnityPerMaterial does that."""
    texts = {
        path.name: path.read_text("utf-8") for path in SHADERS.parent.parent.rglob("*") if path.is_file()
    }
    assert not any("UnityPerMaterial" in text for text in texts.values())
    drawing = {name for name, text in texts.items() if '#include "../../Layer.cginc"' in text}
    assert drawing == {name for name, text in texts.items() if "Properties { _Pull " in text} != set()


def test_the_core_names_exactly_the_shaders_that_there_are():
    code = "".join(path.read_text("utf-8") for path in sources(CORE))
    assert set(re.findall(r'Material\("(\w+)"', code)) == {path.stem for path in SHADERS.glob("*.shader")}


@pytest.mark.parametrize(
    ("manifests", "allowed"),
    [
        ({"unityLibrary/src/main": INTERNET.format("")}, True),
        ({"unityLibrary/src/main": ""}, False),
        ({"unityLibrary/src/main": f"<!-- {INTERNET.format('')} -->"}, False),
        ({"unityLibrary/src/main": "", "launcher/build/merged": INTERNET.format("")}, False),
        ({"unityLibrary/src/main": INTERNET.format(""), "xr": INTERNET.format('t:node="remove"')}, False),
    ],
)
def test_the_build_check_sees_whether_the_internet_permission_survives(mono, tmp_path, manifests, allowed):
    spaces = 'xmlns:a="http://schemas.android.com/apk/res/android" xmlns:t="http://schemas.android.com/tools"'
    for folder, body in manifests.items():
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "AndroidManifest.xml").write_text(f"<manifest {spaces}>{body}</manifest>")
    assert mono("Offline.AllowInternet", project=str(tmp_path)) is allowed


def test_an_address_as_people_type_it(core):
    for text, url, code in [
        ("192.168.1.20", "wss://192.168.1.20:8765", ""),
        (" 192.168.1.20 : 9000\r\n", "wss://192.168.1.20:9000", ""),
        ("\ufeff\uff11\uff10\uff0e0.0.7\u200b", "wss://10.0.0.7:8765", ""),
        ("localhost", "ws://localhost:8765", ""),
        ("WS://Lab-PC.local:80/", "ws://lab-pc.local:80", ""),
        ('"https://10.0.0.7:8765/#code=k7m2pq"', "wss://10.0.0.7:8765", "k7m2pq"),
        ("wss://example.org:443/flow/?check=1&code=K7M%2D2PQ", "wss://example.org:443/flow", "K7M-2PQ"),
        ("[::1]:9000", "ws://[::1]:9000", ""),
    ]:
        assert core("Offline.Address", text=text) == [url, code]
    for text, words in [
        ("", "Enter the address"),
        ("tcp://10.0.0.7:8766?code=secret", "not tcp://"),
        *((f"{bad}?code=secret", "is not an address") for bad in ("192.168.1", "10.0.0.010", "10.0.0.256")),
        *((bad, "is not an address") for bad in ("10,0,0,7", "host:99999", "host:", "me@host", "host:0")),
    ]:
        with pytest.raises(Thrown, match=f"FormatException.*{words}") as error:
            core("Offline.Address", text=text)
        assert "secret" not in str(error.value)


def test_numbers_on_panels(core):
    for value, span, text in [
        (0, 1, "0"),
        (4.2, 1, "4.2"),
        (-0.0375, 1, "-0.0375"),
        (1234.5, 1000, "1234"),
        (273.15, 0.5, "273.15"),
        (99.96, 100, "100"),
        (2.5e-9, 1, "2.5e-9"),
        (math.nan, 1, "-"),
    ]:
        assert core("Offline.Brief", value=value, span=span) == text
