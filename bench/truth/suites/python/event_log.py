"""Events that are written out every 1,000 calls. The new build writes JSON in place of repr."""

import json
import os

NEW = "NEW" in os.environ
pending: list[dict[str, int]] = []


def bench() -> int:
    event = {"id": len(pending), "status": 200, "bytes": sum(range(40))}
    pending.append(event)
    if len(pending) == 1000:
        with open(os.devnull, "w") as log:
            log.writelines(json.dumps(each) if NEW else repr(each) for each in pending)
        pending.clear()
    return event["bytes"]
