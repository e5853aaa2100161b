//! Criterion, at its defaults, over the rows in `PEER_ROWS`.

fn main() {
    let mut criterion = criterion::Criterion::default().configure_from_args();
    for (row, call) in peers::rows() {
        criterion.bench_function(&row.replace('/', "-"), |bencher| bencher.iter(call));
    }
}
