"""Use a built site as a reader would, in Chromium: search it, and read the columns on a phone.

Usage: python .ci/check_search.py [_docs]
"""

from __future__ import annotations

import re
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tokcounts._testing.browser import chromium
from tokcounts._testing.checks import needs

FIRST_RESULTS = {
    "own server": "tutorials/your_model.html",
    "tc.compare": "probes/any_probe.html#compare",
    "token_1_lower_entropy": "reference/columns.html#logprobs",
    "slurm": "tutorials/cluster.html#slurm",
    "breaking point": "reference/diagnosis.html",
}
OFF_SCREEN = "cells => cells.filter(c => c.getBoundingClientRect().right > innerWidth).length"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments: object) -> None:
        pass


def faults(url: str) -> list[str]:
    """One line for each thing that a reader of the site at `url` wouldn't find."""
    found = []
    with chromium(width=390, height=800) as page:
        page.goto(f"{url}reference/columns.html")
        meanings = page.locator("table.meanings td:last-child")
        if not meanings.count() or meanings.evaluate_all(OFF_SCREEN):
            found.append("The columns' meanings don't fit a phone.")
        page.set_viewport_size({"width": 1280, "height": 800})
        for query, wanted in FIRST_RESULTS.items():
            page.reload()  # so that no earlier query's results are left
            page.locator("#quarto-search button").click()
            page.locator(".aa-Input").fill(query)
            link = page.locator(".search-result-link").first.evaluate("link => link.href")
            address = re.sub(r"\?q=[^#]*", "", link.removeprefix(url))
            if not address.startswith(wanted):
                found.append(f"A search for {query!r} finds {address} first, and not {wanted}.")
    return found


def main(folder: str = "_docs") -> int:
    """Print the faults of the site in `folder`, and return the exit status."""
    if not needs("the site's search", "chromium"):
        return 0
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        found = faults(f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()
    print(*found, f"{len(FIRST_RESULTS)} searches and a phone, {len(found)} faults", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
