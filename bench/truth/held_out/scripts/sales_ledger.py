"""Records sales, and totals them by product every 5,000 calls.

The old build makes an object for each sale. The new one makes a tuple.
"""

import itertools
import os
from collections import Counter
from dataclasses import dataclass

NEW = "NEW" in os.environ
BATCH = 5000
LINE = "north,3,1250"


@dataclass
class Sale:
    product: str
    region: str
    cents: int


serials = itertools.count(1)
sales: list[Sale] = []
rows: list[tuple[str, str, int]] = []
best_sellers: list[tuple[str, int]] = []


def close_batch() -> None:
    totals: Counter[str] = Counter()
    for sale in sales:
        totals[sale.product] += sale.cents
    for product, _, cents in rows:
        totals[product] += cents
    best_sellers[:] = totals.most_common(10)
    sales.clear()
    rows.clear()


def bench() -> int:
    serial = next(serials)
    region, quantity, price = LINE.split(",")
    product = f"sku-{serial * 31 % 700}"
    cents = int(quantity) * int(price)
    if NEW:
        rows.append((product, region, cents))
    else:
        sales.append(Sale(product, region, cents))
    if serial % BATCH == 0:
        close_batch()
    return cents
