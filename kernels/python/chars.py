"""A string scanned by index, one character at a time."""

text: str = ""


def setup() -> None:
    global text
    text = "(a (nested) list) of (short) words " * 1200


def depth_sum(source: str) -> int:
    depth = 0
    total = 0
    for i in range(len(source)):
        character = source[i]
        if character == "(":
            depth += 1
        elif character == ")":
            depth -= 1
        total += depth
    return total


def bench() -> int:
    return depth_sum(text)
