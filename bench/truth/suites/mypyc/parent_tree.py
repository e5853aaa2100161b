"""A tree with parent links, which only the cycle collector can free."""

from __future__ import annotations


class Node:
    def __init__(self, parent: Node | None) -> None:
        self.parent = parent
        self.children: list[Node] = []


def grow(parent: Node | None, depth: int) -> Node:
    node = Node(parent)
    if depth > 0:
        for _ in range(3):
            node.children.append(grow(node, depth - 1))
    return node


def size(node: Node) -> int:
    total = 1
    for child in node.children:
        total += size(child)
    return total


def bench() -> int:
    return size(grow(None, 3))
