"""The installed vrflow serves its scenes, the viewer and the web page, with no checkout to lean on."""

import os
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

import numpy as np
from PIL import Image

import vrflow
from vrflow.server.launch import serve_in_subprocess


def check(scene):
    with serve_in_subprocess("--scene", scene) as server:
        with vrflow.connect(server.url) as stream:
            frame = next(frame for frame, _ in zip(stream, range(9000), strict=False) if not frame.stale)
            assert np.isfinite(frame.fields["u"]).all() and frame.fields["u"].max() > 0
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b"main.js" in direct.open(server.at.page).read()
        assert direct.open(server.at.page.rstrip("/") + "/glsl.js").read()
        preview = [sys.executable, "-m", "vrflow", "preview", server.url, "--screenshot", f"{scene}.png"]
        subprocess.run(preview, check=True)
        assert np.asarray(Image.open(f"{scene}.png")).std() > 10
    assert not any("Warning" in line or "ERROR" in line for line in server.log), "\n".join(server.log)
    print(f"{scene}: the stream, the page and the viewer work")


if __name__ == "__main__":
    assert Path(vrflow.__file__).is_relative_to(sys.prefix), f"{vrflow.__file__} is not an installed copy"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["VRFLOW_HOME"] = folder
        check("cylinder")
        check("deicing")
        check("wing")
        os.chdir(sys.prefix)
