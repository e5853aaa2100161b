"""A scanner that keeps nothing and leaves no cycles."""

from typing import Final

TEXT: Final = "(define (square x) (* x x)) (print (square (+ 1 2))) " * 20


def bench() -> int:
    depth = total = 0
    for character in TEXT:
        if character == "(":
            depth += 1
        elif character == ")":
            depth -= 1
        else:
            total += depth
    return total
