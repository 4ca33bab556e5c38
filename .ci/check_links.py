"""Check a built site: its links, anchors and images, and that it loads nothing from other hosts.

Usage: python .ci/check_links.py [_docs]
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    """The anchors of a page, the addresses it links to, and those it loads."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors = {"", "top"}  # browsers know these two
        self.links: set[str] = set()
        self.loads: set[str] = set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value is None:
                continue
            if name == "id" or (tag, name) == ("a", "name"):
                self.anchors.add(value)
            elif (tag, name) == ("a", "href"):
                self.links.add(value)
            elif name in ("src", "href"):
                self.loads.add(value)


def fault(address: str, source: Path, site: Path, pages: dict[Path, Page]) -> str | None:
    """What is wrong with an `address` in the file `source`. Other sites are not visited."""
    url = urlsplit(address)
    if url.scheme or url.netloc:
        return None
    if url.path.startswith("/"):
        return "breaks when the site is served from a subfolder"
    target = (source.parent / unquote(url.path)).resolve() if url.path else source
    if target.is_dir():
        target /= "index.html"
    if not target.is_relative_to(site) or not target.is_file():
        return "no such file in the site"
    if target.suffix == ".ipynb":
        return "a notebook that has no page"
    if target in pages and unquote(url.fragment) not in pages[target].anchors:
        return "no such anchor"
    return None


def faults(site: Path, pages: dict[Path, Page]) -> Iterator[str]:
    """One line for each fault of the site."""
    loads = {path: page.loads for path, page in pages.items()}
    for path in site.rglob("*.css"):
        text = path.read_text(encoding="utf-8")
        loads[path] = {*re.findall(r"""(?:@import\s*|url\()["']?((?:https?:)?//[^"')]+)""", text)}
    for path, loaded in sorted(loads.items()):
        for address in sorted(loaded | (pages[path].links if path in pages else set())):
            remote = address in loaded and urlsplit(address).netloc
            if found := "loaded from another host" if remote else fault(address, path, site, pages):
                yield f"{path.relative_to(site)}: {address}: {found}"


def main(folder: str = "_docs") -> int:
    """Print the faults of the site in `folder`, and return the exit status."""
    site = Path(folder).resolve()
    if not (site / "index.html").is_file():
        print(f"{folder} has no index.html. Run 'make docs' first.", file=sys.stderr)
        return 2
    pages = {path: Page(path) for path in site.rglob("*.html")}
    found = [*faults(site, pages)]
    count = sum(len(page.links | page.loads) for page in pages.values())
    print(*found, f"{len(pages)} pages, {count:,} links, {len(found)} broken", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
