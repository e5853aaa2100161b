"""Look-ups by string in a dictionary that does not change."""

PRICES: dict[str, int] = {}
ORDERS: list[str] = []


def setup() -> None:
    for i in range(500):
        PRICES["item" + str(i)] = i % 97
    names = list(PRICES)
    for i in range(60000):
        ORDERS.append(names[i * 37 % 500])


def bill(prices: dict[str, int], orders: list[str]) -> int:
    total = 0
    for order in orders:
        total += prices[order]
    return total


def bench() -> int:
    return bill(PRICES, ORDERS)
