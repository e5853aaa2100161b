"""Parses markup into a tree with parent links, and keeps the last 20 pages.

The old build leaves evicted pages to the cycle collector. The new one unlinks them.
"""

import os
import re
from collections import deque

NEW = "NEW" in os.environ
TOKEN = re.compile(r"<(/?)(\w+)>([^<]*)")
PAGE = "<ul>" + "".join(f"<li>item <b>{row}</b></li>" for row in range(30)) + "</ul>"


class Element:
    def __init__(self, tag: str, text: str, parent: "Element | None") -> None:
        self.tag = tag
        self.text = text
        self.parent = parent
        self.children: list[Element] = []

    def text_length(self) -> int:
        return len(self.text) + sum(child.text_length() for child in self.children)

    def unlink(self) -> None:
        self.parent = None
        for child in self.children:
            child.unlink()


recent: deque[Element] = deque()


def parse(page: str) -> Element:
    root = current = Element("root", "", None)
    for closing, tag, text in TOKEN.findall(page):
        if closing:
            current = current.parent or root
        else:
            child = Element(tag, text, current)
            current.children.append(child)
            current = child
    return root


def bench() -> int:
    root = parse(PAGE)
    recent.append(root)
    if len(recent) > 20:
        evicted = recent.popleft()
        if NEW:
            evicted.unlink()
    return root.text_length()
