"""A long string grown one word at a time."""


def sentence(count: int) -> str:
    text = ""
    for i in range(count):
        if i % 3 == 0:
            text += "tick "
        else:
            text += "tock "
    return text


def bench() -> str:
    return sentence(30000)
