import html
import json
import os
import re
import shutil
import subprocess

import pytest

# A report allows no scripts, so a second page loads it in a frame and looks at it from there.
INSPECTOR = """<!DOCTYPE html><meta charset="utf-8"><pre></pre>
<script>
function inspect(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  all("details").forEach(section => section.open = true);
  document.querySelector("pre").textContent = JSON.stringify({
    text: page.body.innerText,
    tags: all("*").map(element => element.localName),
    images: all("img").map(image => ({width: image.naturalWidth, alt: image.alt, src: image.src})),
    links: all("a").map(link => link.href),
    rows: all("tbody tr").map(row => [...row.cells].map(cell => cell.innerText)),
    fetched: frame.contentWindow.performance.getEntriesByType("resource").map(entry => entry.name),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
}
</script>
<iframe src="PAGE" width="400" height="800" onload="inspect(this)"></iframe>
"""
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-file-access-from-files",
    "--dump-dom",
]


@pytest.fixture
def browse(tmp_path):
    """Open a page in Chromium at a phone's width, and return what the browser made of it."""
    names = ("chromium", "chromium-browser", "google-chrome")
    browser = next(filter(None, map(shutil.which, names)), None)
    if browser is None:
        pytest.skip("needs chromium on PATH")

    def open_page(page):
        inspector = tmp_path / "inspector.html"
        inspector.write_text(INSPECTOR.replace("PAGE", page.as_uri()))
        as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        profile = f"--user-data-dir={tmp_path / 'profile'}"
        command = [browser, *FLAGS, *as_root, profile, inspector.as_uri()]
        done = subprocess.run(command, capture_output=True, check=True, timeout=120)
        return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", done.stdout.decode())[1]))

    return open_page
