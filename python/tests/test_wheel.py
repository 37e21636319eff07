"""What the wheel installs, and what needs no loopy."""

import html
import json
import re
import subprocess
import sys
import urllib.error
import urllib.request
from importlib import metadata, resources

import loopscope
import pytest
from conftest import COMMAND

SCRIPT = """
knl = lp.make_kernel("{[i]: 1 <= i < n}", "a[i] = a[i - 1]  # <b>é")
knl = lp.tag_inames(knl, "i:g.0")
"""
# No proxy can reach this machine's loopback.
fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


def test_it_is_typed_and_made_for_one_platform() -> None:
    assert (resources.files("loopscope") / "py.typed").is_file()
    assert re.search(
        r"Tag: py3-none-(manylinux|musllinux|macosx|win)", metadata.distribution("loopscope").read_text("WHEEL") or ""
    )
    assert subprocess.check_output([COMMAND, "--version"], text=True).split() == ["loopscope", metadata.version("loopscope")]


def test_a_script_needs_neither_loopy_nor_numpy() -> None:
    code = "import sys; sys.modules.update(loopy=None, numpy=None); import loopscope; sys.exit(loopscope.check(sys.argv[1]).ok)"
    done = subprocess.run([sys.executable, "-c", code, SCRIPT], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


def test_serve_finds_the_site_from_any_folder() -> None:
    with subprocess.Popen([COMMAND, "serve", "--port=0"], cwd="/", stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout and b"loopscope" in fetch(server.stdout.readline().split()[-1]).read()
        finally:
            server.kill()


def test_a_report_is_the_commands_and_its_link_leads_to_the_same() -> None:
    report, link = loopscope.check(SCRIPT), loopscope.link(SCRIPT, base="https://example.org/play/", step=2, params={"n": 5})
    done = subprocess.run([COMMAND, "check", link, "--json"], capture_output=True, check=False)
    assert link.startswith("https://example.org/play/#")
    assert (done.returncode, json.loads(done.stdout)) == (1, report)
    assert not report and [step.verdict for step in report.steps] == ["defines", "changes"]
    assert re.search(r"2 +3 +changes +tag_inames.*line 3: error: this step makes a race", str(report), re.DOTALL)
    assert "&lt;b&gt;é" in report._repr_html_() and "<b>" not in report._repr_html_()


def test_bad_arguments_are_named() -> None:
    with pytest.raises(loopscope.Error, match="step"):
        loopscope.link(SCRIPT, step=9)
    with pytest.raises(TypeError, match="not int"):
        loopscope.check(3)


def test_show_frames_the_site_on_the_loopback() -> None:
    address = html.unescape(re.findall('src="(.*?)"', loopscope.show(SCRIPT)._repr_html_())[0])
    assert re.match(r"http://127\.0\.0\.1:\d+/\?embed#", address)
    page = fetch(address)
    assert b"loopscope" in page.read() and "X-Frame-Options" not in page.headers
    with pytest.raises(urllib.error.HTTPError, match="404"):
        fetch(address.split("?")[0] + "../loopscope")
    assert '"><b>' not in loopscope.show(SCRIPT, base='https://example.org/"><b>')._repr_html_()
