//! Loop finding, on bytes that no compiler wrote.

use proptest::prelude::*;
use yardstick::inspect::DecodedFunction;
use yardstick::inspect::loops::{AddressCounts, FlowHints, regions};

const START: u64 = 0x1000;

/// Each loop's instructions' offsets and its samples, where instruction `i` has `i` samples.
fn loops(code: &str) -> Vec<(Vec<u64>, u64)> {
    let function = DecodedFunction::decode(&hex::decode(code.replace(' ', "")).unwrap(), START);
    let samples = function.instructions.iter().map(|found| found.address()).zip(0..).collect();
    let offset = |position: usize| function.instructions[position].address() - START;
    let regions = regions(&function, &FlowHints::default(), &samples);
    let loops = regions.iter().filter(|region| region.is_loop);
    loops.map(|region| (region.positions().map(offset).collect(), region.samples())).collect()
}

#[test]
fn an_inner_loop_is_taken_out_of_the_outer() {
    // xor; outer: inc; inner: dec; jne inner; dec; jne outer; ret
    let found = loops("31c0 ffc0 ffc9 75fc ffca 75f6 c3");
    assert_eq!(found, [(vec![2, 8, 10], 10), (vec![4, 6], 5)]);
}

#[test]
fn a_jump_backwards_is_not_always_a_loop() {
    // jne late; back: ret; late: inc; jmp back
    assert_eq!(loops("7501 c3 ffc0 ebfb"), []);
}

#[test]
fn a_computed_jump_closes_a_loop() {
    // top: jmp rax; dec; jmp top; ret
    assert_eq!(loops("ffe0 ffc9 ebfa c3"), [(vec![0, 2, 4], 3)]);
}

/// Mostly short jumps, since random bytes hold few.
fn piece() -> impl Strategy<Value = Vec<u8>> {
    let jump = (prop_oneof![Just(0x75), Just(0xeb)], -20i8..20)
        .prop_map(|(op, by)| vec![op, (2 * by) as u8]);
    prop_oneof![4 => jump, 2 => Just(vec![0xff, 0xc0]), 1 => Just(vec![0xff, 0xe0]), 1 => any::<[u8; 4]>().prop_map(Vec::from)]
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_instruction_and_sample_is_in_one_region(
        pieces in prop::collection::vec(piece(), 0..80),
        samples in prop::collection::btree_map(START..START + 200, 1u64..100, 0..40),
        cases in prop::collection::vec(START..START + 200, 0..3),
    ) {
        let function = DecodedFunction::decode(&pieces.concat(), START);
        let samples: AddressCounts = samples;
        let regions = regions(&function, &FlowHints { cases, ..FlowHints::default() }, &samples);
        let mut positions: Vec<usize> = regions.iter().flat_map(|region| region.positions()).collect();
        positions.sort_unstable();
        prop_assert!(positions.into_iter().eq(0..function.instructions.len()));
        let landed = samples.iter().filter(|(at, _)| function.position(**at).is_some());
        prop_assert_eq!(
            regions.iter().map(|region| region.samples()).sum::<u64>(),
            landed.map(|(_, count)| count).sum::<u64>()
        );
        for instruction in &function.instructions {
            prop_assert!(!instruction.text(None).is_empty());
        }
    }
}
