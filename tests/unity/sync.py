"""Write the Unity package's generated files: `python -m tests.unity.sync`.

They are a .meta for everything, whose GUID never changes once written, and the self-test's golden sessions.
"""

import uuid
from pathlib import Path

from tests.unity.toolchain import HERE, PACKAGE

SELF_TEST = PACKAGE / "Runtime" / "SelfTest" / "Resources" / "VrflowGolden"
_IMPORTERS = {".cs": "Mono", ".asmdef": "AssemblyDefinition", ".shader": "Shader", ".json": "PackageManifest"}
_IMPORTERS |= {
    ".hlsl": "ShaderInclude",
    ".cginc": "ShaderInclude",
    ".bytes": "TextScript",
    ".md": "TextScript",
}


def sessions():
    golden, names = HERE.parent / "golden" / "sessions", ("slow-motion", "residuals", "plain", "volume")
    return {SELF_TEST / f"{name}.bytes": (golden / f"{name}.bin").read_bytes() for name in names}


def assets():
    """Unity hides a folder that ends in ~, and warns of a .meta for it."""
    return [path for path in PACKAGE.rglob("*") if path.suffix != ".meta" and not path.name.endswith("~")]


def meta_of(asset):
    return Path(f"{asset}.meta")


def new_meta(asset):
    guid = uuid.uuid5(uuid.NAMESPACE_URL, f"vrflow/{asset.relative_to(PACKAGE).as_posix()}").hex
    importer = "folderAsset: yes\nDefault" if asset.is_dir() else _IMPORTERS[asset.suffix]
    return f"fileFormatVersion: 2\nguid: {guid}\n{importer}Importer:\n  externalObjects: {{}}\n"


if __name__ == "__main__":
    for path, content in sessions().items():
        path.write_bytes(content)
    for asset in assets():
        if not meta_of(asset).exists():
            meta_of(asset).write_text(new_meta(asset), newline="\n")
    for orphan in set(PACKAGE.rglob("*.meta")) - set(map(meta_of, assets())):
        orphan.unlink()
