//! Seeded properties of the schedule, the tolerance, and the stored document.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use yardstick::backend::{Answer, Part, PartValue};
use yardstick::inputs::{Number, Scalar};
use yardstick::results::{Results, Settings};
use yardstick::verify::{Tolerance, compare};

use crate::common::scripted::{Scripted, normal};

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

#[test]
fn no_build_is_favoured_by_any_order() {
    let script = Scripted::new(|_| 1000.0);
    script.run(3, Settings { rounds: Some(600), reps: Some(1), ..Settings::default() }, 1);
    let log = script.log();
    let passes = || log.chunk_by(|a, b| a.pass == b.pass).skip(2);
    let firsts: [Vec<usize>; 4] = [
        script.0.borrow().starts[2..].iter().map(|order| order[0]).collect(),
        passes().map(|pass| pass[0].row).collect(),
        passes().map(|pass| pass[0].build).collect(),
        // After one warming request for each build and offset.
        passes().map(|pass| pass[12].build).collect(),
    ];
    for (order, firsts) in ["start", "rows", "warming", "samples"].iter().zip(firsts) {
        for one in 0..3 {
            let count = firsts.iter().filter(|&&first| first == one).count();
            assert!((160..=240).contains(&count), "{order}: {one} came first {count} times in 600");
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_build_is_sampled_equally_at_every_offset_in_pairs(shuffle: u64, reps in 1..5usize, slower in 1.0..300f64) {
        let settings = Settings { rounds: Some(3), reps: Some(reps), ..Settings::default() };
        let results = Scripted::new(move |call| [100.0 * slower, 100.0, 100.0][call.build]).run(2, settings, shuffle);
        for round in results.suites[0].rows.iter().flat_map(|row| &row.rounds) {
            let offsets = &round.samples["subject"].offset;
            prop_assert!(round.samples.len() == 3 && round.samples.values().all(|samples| samples.offset == *offsets));
            prop_assert!((0..4).all(|offset| offsets.iter().filter(|&&at| at == offset).count() == reps));
        }
    }

    #[test]
    fn results_come_back_from_json_exactly(shuffle: u64, rounds in 1..12usize) {
        let settings = Settings { rounds: Some(rounds), reps: Some(1), seed: shuffle, ..Settings::default() };
        let results = Scripted::new(move |call| 777.7 * normal((shuffle, call.pass, call.build)).exp()).run(2, settings, shuffle);
        prop_assert_eq!(Results::parse(&results.to_json().unwrap()).unwrap(), results);
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_tolerance_is_symmetric_and_sharp(value in -1e9..1e9f64, relative in 1e-9..0.1f64, share in 0.0..2f64) {
        prop_assume!((share - 1.0).abs() > 1e-3);
        let (one, other) = (Number::Float(value), Number::Float(value * (1.0 - relative * share)));
        let tolerance = Tolerance { relative, absolute: 0.0, ..Tolerance::default() };
        prop_assert_eq!(tolerance.allows(one, other), share < 1.0);
        prop_assert_eq!(tolerance.allows(other, one), share < 1.0);
    }

    #[test]
    fn no_tolerance_excuses_a_nan_or_an_infinity(value in -1e300..1e300f64, relative in 0.0..1e9f64) {
        for other in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            let tolerance = Tolerance { relative, absolute: f64::MAX, ..Tolerance::default() };
            prop_assert!(!tolerance.allows(Number::Float(value), Number::Float(other)));
        }
    }

    #[test]
    fn large_neighbouring_integers_differ(value in 1u64 << 60..u64::MAX) {
        let tolerance = Tolerance { relative: 0.0, absolute: 0.5, ..Tolerance::default() };
        prop_assert!(!tolerance.allows(Number::Int(value.into()), Number::Int(i128::from(value) + 1)));
    }
}

#[test]
fn arrays_of_different_types_differ_whichever_is_the_reference() {
    let answer = |element, bytes: &'static [u8]| {
        let value = PartValue::Array { element, bytes: bytes.into(), poison: None };
        Answer { parts: vec![Part { name: "x".into(), shape: "array".into(), value }] }
    };
    let one = answer(Scalar::F64, &[0, 0, 0x83, 0x3f, 0, 0, 0, 0x40]);
    let other = answer(Scalar::F32, &[0, 1, 0x60, 0x6f, 1, 0, 0, 0x40]);
    let tolerance = Tolerance { relative: 0.1, absolute: 0.0, ..Tolerance::default() };
    assert!(compare(&one, &other, "it", tolerance).is_err());
    assert!(compare(&other, &one, "it", tolerance).is_err());
}
