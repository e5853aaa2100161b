//! Results whose samples are scripted, so that every figure in a report is known.

use serde_json::json;
use yardstick::measure::estimate;
use yardstick::results::{
    Build, CONTROL, Cell, Check, Host, Pair, Results, Round, Row, Samples, Settings, Suite,
};

/// Text that each format would act on, were it not escaped.
pub const AWKWARD: [&str; 16] = [
    "<img src=x onerror=document.title='markup'>",
    "</script></style></svg></title><b>&amp;\"'",
    "=1+2",
    "+3+4;=5+6",
    "@SUM(1,2)",
    "-7+8",
    "a|b\\|c `d` ``e",
    "*f* _g_ ~~h~~ [i](j) ![k](l) <!-- m",
    "1. one",
    "# two",
    "---",
    "@someone #12 GH-3 :tada: $x$",
    "https://example.invalid/a www.example.invalid b@example.invalid",
    "red\u{1b}[31m\u{9b}0m\u{7}\u{202e}",
    "two\nlines\r\n\0\u{ffff}",
    "名前, \"quoted\"",
];

pub fn row(kernel: &str, group: Option<&str>) -> Row {
    Row { kernel: kernel.to_owned(), group: group.map(str::to_owned), ..Row::default() }
}

/// `time` gives the nanoseconds a call for a row, build and round, each by position. The last
/// build is the subject.
pub fn suite(
    name: &str,
    builds: &[&str],
    mut rows: Vec<Row>,
    rounds: usize,
    time: impl Fn(usize, usize, usize) -> u64,
) -> Suite {
    let (subject, others) = builds.split_last().unwrap();
    let pairs: Vec<Pair> = others.iter().map(|other| Pair::new(subject, other)).collect();
    let columns = || builds.iter().chain([&CONTROL]).map(|name| name.to_string());
    for (position, row) in rows.iter_mut().enumerate() {
        let check = Some(Check::Identical);
        let cell = Cell { check, offsets: vec![0, 16, 32, 48], ..Cell::default() };
        row.builds = builds.iter().map(|build| (build.to_string(), cell.clone())).collect();
        row.check = check;
        let round = |round| {
            let samples = |(build, name): (usize, String)| {
                let ns = time(position, build.min(others.len()), round);
                // An offset's three samples have `ns` as their median.
                let totals = [99 * ns, 100 * ns, 103 * ns].repeat(4);
                let offset = (0..12).map(|sample| sample / 3).collect();
                (name, Samples { calls: 100, offset, wall_ns: totals.clone(), cpu_ns: totals })
            };
            Round { samples: columns().enumerate().map(samples).collect(), ..Round::default() }
        };
        row.rounds = (0..rounds).map(round).collect();
        estimate::row(row, &pairs, subject, 0.05, 0.1);
    }
    let mut suite = Suite {
        name: name.to_owned(),
        subject: subject.to_string(),
        builds: columns().map(|name| Build { name, ..Build::default() }).collect(),
        selected: rows.iter().map(|row| row.kernel.clone()).collect(),
        pairs,
        rows,
        ..Suite::default()
    };
    suite.geomeans = estimate::geomeans(&suite);
    suite
}

pub fn results(suites: Vec<Suite>) -> Results {
    let host = Host { id: "0123456789ab".to_owned(), ..Host::default() };
    let document = json!({ "format": 1, "yardstick": "0.1.0", "started": "2027-01-01T00:00:00Z",
        "hosts": [host], "settings": Settings::default(), "suites": [] });
    Results { suites, ..serde_json::from_value(document).unwrap() }
}

/// `old` takes 1000, 1010 ... 1080 ns. `new` takes half that, four times that, and the same, and
/// is refused on the last row.
pub fn plain() -> Results {
    let rows = ["half", "fourfold", "same", "wrong"].map(|kernel| row(kernel, Some("loops")));
    let time = |row: usize, build: usize, round: usize| {
        (100 + round as u64) * if build == 0 { 10 } else { [5, 40, 10, 1][row] }
    };
    let mut suite = suite("plain", &["old", "new"], rows.to_vec(), 9, time);
    suite.rows[3].refuse("new", "its answer differs".to_owned());
    estimate::row(&mut suite.rows[3], &suite.pairs, "new", 0.05, 0.1);
    suite.geomeans = estimate::geomeans(&suite);
    results(vec![suite])
}

/// With awkward text as every name and message.
pub fn awkward() -> Results {
    let rows = AWKWARD.map(|text| row(text, Some(text))).to_vec();
    let mut suite = suite(AWKWARD[1], &AWKWARD[..3], rows, 9, |_, build, _| 100 << build);
    for (row, text) in suite.rows.iter_mut().zip(AWKWARD) {
        row.refuse(AWKWARD[0], text.to_owned());
        estimate::row(row, &suite.pairs, &suite.subject, 0.05, 0.1);
        let code =
            json!({ "hot": { "function": text, "lines": [{ "text": text, "label": text }] } });
        row.code.insert(AWKWARD[1].to_owned(), serde_json::from_value(code).unwrap());
    }
    for build in &mut suite.builds {
        build.compilation.flags = AWKWARD.map(str::to_owned).to_vec();
    }
    let mut results = results(vec![suite]);
    results.settings.inspecting.asm = true;
    results.settings.inspecting.loops = true;
    results.hosts[0].cpu = Some(AWKWARD.concat());
    results
}

/// Two suites, the second a sweep shown as speedups, with counters and hot loops on `half`.
pub fn rich() -> Results {
    let mut results = plain();
    for (build, instruction, count) in
        [("old", "addss xmm0, xmm1", 4000), ("new", "addps xmm0, xmm1", 1000)]
    {
        let row = &mut results.suites[0].rows[0];
        let code = json!({ "hot": { "function": "half", "share": 0.9, "lines": [{ "text": instruction, "share": 0.9 }] } });
        row.code.insert(build.to_owned(), serde_json::from_value(code).unwrap());
        let counters =
            json!({ "per_call": { "instructions": count }, "missing": { "cycles": "no PMU" } });
        row.counters.insert(build.to_owned(), serde_json::from_value(counters).unwrap());
    }
    let point = |size: u32| Row {
        axes: [("size".to_owned(), size.to_string())].into(),
        ..row(&format!("sum[size={size}]"), None)
    };
    let time = |row: usize, build: usize, _| [[30, 300, 30_000], [10, 100, 10_000]][build][row];
    let swept = suite("swept", &["slow", "fast"], [10, 100, 10_000].map(point).to_vec(), 9, time);
    results.suites.push(Suite { speedups: true, ..swept });
    results
}
