//! tango-bench, at its defaults, over the rows in `PEER_ROWS`.

use tango_bench::{Benchmark, benchmark_fn, tango_benchmarks};

fn benchmarks() -> Vec<Benchmark> {
    let rows = peers::rows().into_iter();
    rows.map(|(row, call)| benchmark_fn(row, move |bencher| bencher.iter(call))).collect()
}

tango_benchmarks!(benchmarks());
