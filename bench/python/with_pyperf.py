"""The pyperf peer, at its defaults, on one build of one program."""

import pyperf
from loading import load_bench

if __name__ == "__main__":
    runner = pyperf.Runner(add_cmdline_args=lambda command, given: command.append(given.file))
    runner.argparser.add_argument("file")
    runner.bench_func("bench", load_bench(runner.parse_args().file))
