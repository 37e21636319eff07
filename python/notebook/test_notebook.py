"""`check` and `show` in Jupyter Notebook, under Chromium. `./dev test notebook` runs it."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

CELLS = [
    """import loopscope, loopy as lp
knl = lp.make_kernel("{[t, i]: 1 <= t, i < n}", "a[t, i] = a[t - 1, i + 1] + 1")
with loopscope.record() as recording:
    knl = lp.split_iname(knl, "i", 16)
    knl = lp.prioritize_loops(knl, "i_outer, t, i_inner")
loopscope.check(recording)""",
    "loopscope.show(recording)",
]


@pytest.fixture
def notebook(tmp_path: Path) -> Iterator[str]:
    """The address of a notebook with those cells, on a server that keeps all its files in the folder."""
    cells: list[object] = [
        {"cell_type": "code", "source": it, "metadata": {}, "outputs": [], "execution_count": None} for it in CELLS
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    (tmp_path / "cells.ipynb").write_text(json.dumps({"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}))
    token = secrets.token_hex()
    folders = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"], str(tmp_path))
    command = [sys.executable, "-m", "notebook", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    environment = os.environ | folders | {"JUPYTER_TOKEN": token, "PYTHONWARNINGS": "ignore"}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = next(filter(None, (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr or ())))
            yield f"{found[0]}/notebooks/cells.ipynb?token={token}"
        finally:
            server.terminate()


def test_verdicts_and_the_playground_show_in_cells(notebook: str, tmp_path: Path) -> None:
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))
        page = browser.new_page(viewport={"width": 1280, "height": 1400})
        page.goto(notebook)
        expect(page.locator(".jp-NotebookKernelStatus-fade")).to_be_attached()
        for number in range(len(CELLS)):
            page.locator(".jp-Cell .cm-content").nth(number).press("Shift+Enter")
        expect(page.locator(".jp-OutputArea td span")).to_have_text(["defines", "preserves", "changes"])
        frame = page.frame_locator("iframe[title=loopscope]")
        expect(frame.get_by_test_id("editor")).to_contain_text("prioritize_loops")
        expect(frame.locator(".step[data-verdict=changes]")).to_be_visible()
        page.screenshot(path=tmp_path / "notebook.png")
