"""A histogram of words: read, add one, store."""

WORDS: list[str] = []


def setup() -> None:
    vocabulary = ["word" + str(i) for i in range(500)]
    state = 1
    for _ in range(40000):
        state = state * 48271 % 2147483647
        WORDS.append(vocabulary[state % 500])


def histogram(words: list[str]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for word in words:
        counts[word] = counts.get(word, 0) + 1
    return counts


def bench() -> dict[str, int]:
    return histogram(WORDS)
