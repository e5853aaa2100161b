// Google Benchmark, at its defaults, over the rows in PEER_ROWS.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <sstream>

#include "fixture.h"

int main(int count, char **arguments) {
    std::istringstream rows(std::getenv("PEER_ROWS"));
    for (std::string row; rows >> row;) {
        benchmark::RegisterBenchmark(row.c_str(), [kernel = fixture_open(row.c_str())](benchmark::State &state) {
            for (auto _ : state)
                benchmark::DoNotOptimize(fixture_call(kernel));
        });
    }
    benchmark::Initialize(&count, arguments);
    benchmark::RunSpecifiedBenchmarks();
}
