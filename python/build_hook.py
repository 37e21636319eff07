"""Puts the program `$LOOPSCOPE` and the site `$LOOPSCOPE_SITE` into the wheel, and tags it for this platform."""

import os
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags


class Hook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        program, site = Path(os.environ.get("LOOPSCOPE", "")), Path(os.environ.get("LOOPSCOPE_SITE", ""))
        if not program.is_file() or not (site / "index.html").is_file() or not site.name:
            raise SystemExit("run `./dev package`, or set LOOPSCOPE to a built program and LOOPSCOPE_SITE to a built site")
        # `loopscope serve` looks for `site` beside the program.
        build_data["force_include"] |= {
            str(program.resolve()): f"loopscope/bin/loopscope{program.suffix}",
            str(site.resolve()): "loopscope/bin/site",
        }
        # A bare `linux` tag would not tell pip that the program needs a C library as new as this machine's.
        platform = next(tag for tag in platform_tags() if not tag.startswith("linux_"))
        build_data |= {"pure_python": False, "tag": f"py3-none-{platform}"}
