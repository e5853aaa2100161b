//! Any bytes as a function, divided into its loops.

#![no_main]

use yardstick::inspect::DecodedFunction;
use yardstick::inspect::loops::{AddressCounts, CodeRegion, FlowHints, regions};

const START: u64 = 0x1000;

libfuzzer_sys::fuzz_target!(|input: (Vec<u8>, Vec<u8>, Vec<u8>, &[u8])| {
    let (cases, dead_ends, sampled, code) = input;
    let addresses = |offsets: Vec<u8>| offsets.into_iter().map(|offset| START + u64::from(offset));
    let hints =
        FlowHints { cases: addresses(cases).collect(), dead_ends: addresses(dead_ends).collect() };
    let samples: AddressCounts = addresses(sampled).map(|address| (address, 1)).collect();
    let function = DecodedFunction::decode(code, START);
    let mut positions: Vec<usize> =
        regions(&function, &hints, &samples).iter().flat_map(CodeRegion::positions).collect();
    positions.sort_unstable();
    assert!(positions.into_iter().eq(0..function.instructions.len()));
});
