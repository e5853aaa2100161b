//! When a row may stop. Looking after every round and stopping at the first narrow interval would
//! favour the lucky ones, so there are few looks, fixed in advance.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    pub rounds: usize,
    /// How often an interval taken at this look may miss.
    pub miss_rate: f64,
    /// A row with no more noise than this stops. It is about three standard errors of 0.25%.
    pub enough: f64,
}

/// The exact miss rates of these looks sum to under 5%. So the interval that a row stops with holds
/// at least 95% of the time, whatever made it stop.
pub const LOOKS: [Look; 5] = [
    Look { rounds: 9, miss_rate: 0.04, enough: 0.006 },
    Look { rounds: 19, miss_rate: 0.0045, enough: 0.009 },
    Look { rounds: 37, miss_rate: 0.003, enough: 0.01 },
    Look { rounds: 73, miss_rate: 0.0025, enough: 0.012 },
    Look { rounds: 145, miss_rate: 0.001, enough: f64::INFINITY },
];

/// The looks of a run, of which there is one if the number of rounds is fixed.
pub(crate) fn for_rounds(fixed: Option<usize>) -> Vec<Look> {
    fixed.map_or(LOOKS.to_vec(), |rounds| {
        vec![Look { rounds, miss_rate: 0.05, enough: f64::INFINITY }]
    })
}

/// A row, or a family of them, that could go on, and what each further round of it would cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub id: usize,
    pub noise: f64,
    pub round_seconds: f64,
}

/// The candidates that go on from `looks[0]` to `looks[1]`. It plans all the `seconds` that are left,
/// over all the looks, buying first the steps that remove the most uncertainty for their cost; otherwise a
/// dear row would spend now what cheap ones will need later. A round costs `start_seconds` to begin.
pub(crate) fn worth_continuing(
    candidates: &[Candidate],
    looks: &[Look],
    start_seconds: f64,
    mut seconds: f64,
) -> Vec<usize> {
    let mut steps = Vec::new();
    for candidate in candidates {
        let variance_at =
            |look: &Look| candidate.noise.powi(2) * looks[0].rounds as f64 / look.rounds as f64;
        let wanted =
            looks.windows(2).take_while(|step| variance_at(&step[0]).sqrt() > step[0].enough);
        for (position, step) in wanted.enumerate() {
            let rounds = (step[1].rounds - step[0].rounds) as f64;
            // Cubed, because one row that is far off does more harm than several that are near.
            let harm_at = |look| variance_at(look).powf(1.5);
            let worth =
                (harm_at(&step[0]) - harm_at(&step[1])) / (rounds * candidate.round_seconds);
            steps.push((worth, position, rounds, candidate));
        }
    }
    steps.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut is_started = vec![false; looks.len()];
    let mut chosen = Vec::new();
    for (_, position, rounds, candidate) in steps {
        let cost = rounds
            * (candidate.round_seconds + if is_started[position] { 0.0 } else { start_seconds });
        if cost <= seconds {
            (seconds, is_started[position]) = (seconds - cost, true);
            chosen.extend((position == 0).then_some(candidate.id));
        }
    }
    chosen
}
