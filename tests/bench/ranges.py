"""Makes 10 million ranges under nsys, through the NVTX binding of the hook that nvtop-report carries."""

import os
import runpy

HOOK = os.path.join(os.path.dirname(__file__), "../../core/command/record/sitecustomize.py")
nvtx = runpy.run_path(HOOK)["Nvtx"](os.environ["NVTX_INJECTION64_PATH"])
step, parts = nvtx.describe("step"), [nvtx.describe(f"part {letter}") for letter in "abcdefghi"]
for _ in range(1_000_000):
    nvtx.push(nvtx.domain, step)
    for part in parts:
        nvtx.push(nvtx.domain, part)
        nvtx.pop(nvtx.domain)
    nvtx.pop(nvtx.domain)
