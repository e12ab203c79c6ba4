"""Compiling the package's C# and shaders with no Unity editor."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).parent
PACKAGE = HERE.parent.parent / "unity_client"
CORE = PACKAGE / "Runtime" / "Core"
SHADERS = PACKAGE / "Runtime" / "Shaders" / "Resources" / "Vrflow"
ENVIRONMENT = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}


def dotnet():
    found = shutil.which("dotnet", path=os.environ.get("DOTNET_ROOT")) or shutil.which("dotnet")
    return found and Path(found).resolve()


def run(*command):
    environment = os.environ | ENVIRONMENT
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def sources(folder):
    return sorted(folder.rglob("*.cs"))


def compile_csharp(output, files, *options):
    """As Unity does: C# 9 against netstandard2.1. A warning is an error."""
    root = dotnet().parent
    compiler = max(root.glob("sdk/*/Roslyn/bincore/csc.dll"))
    library = max(root.glob("packs/NETStandard.Library.Ref/2.1*/ref/netstandard2.1/netstandard.dll"))
    fixed = ["-nologo", "-nostdlib", "-langversion:9.0", "-optimize", "-warnaserror", f"-r:{library}"]
    run(dotnet(), compiler, *fixed, *options, f"-out:{output}", *files)
    return output


def build_runner(folder):
    """One assembly, which both Mono and .NET run."""
    files = [*sources(CORE), PACKAGE / "Editor" / "AndroidManifests.cs", *sources(HERE / "runner")]
    framework = {"name": "Microsoft.NETCore.App", "version": "8.0.0"}
    options = {"runtimeOptions": {"framework": framework, "rollForward": "Major"}}
    (folder / "runner.runtimeconfig.json").write_text(json.dumps(options))
    return compile_csharp(folder / "runner.dll", files, "-unsafe")


def translate(shader, *dialect, defines=()):
    """The vertex and fragment stages of a ShaderLab file's one pass, as GLSL."""
    body = re.search("CGPROGRAM(.*)ENDCG", shader.read_text("utf-8"), re.DOTALL)[1]
    body = body.replace("Packages/org.vrflow.client", os.path.relpath(PACKAGE, shader.parent))
    options = ["-D", "-V", "--hlsl-dx9-compatible", "--auto-map-bindings", "--auto-map-locations"]
    options += [f"-I{shader.parent}", f"-I{HERE / 'stubs'}", *(f"-D{name}" for name in defines)]
    stages = []
    with TemporaryDirectory() as folder:
        hlsl, spirv = Path(folder, "pass.hlsl"), Path(folder, "pass.spv")
        hlsl.write_text(body, "utf-8")
        for stage in ("vert", "frag"):
            run("glslangValidator", *options, "-S", stage, "-e", stage, hlsl, "-o", spirv)
            stages.append(run("spirv-cross", spirv, "--glsl-emit-ubo-as-plain-uniforms", *dialect))
    return stages
