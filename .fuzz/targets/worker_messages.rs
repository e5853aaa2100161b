//! Two replies from workers, read, and then compared as answers.

#![no_main]

use yardstick::backend::python::SentPart;
use yardstick::backend::{Answer, Sample, parse_reply};
use yardstick::verify::{Tolerance, compare};

fn answer(line: &[u8]) -> Option<Answer<'static>> {
    let parts = parse_reply::<Vec<SentPart>>(line).ok()?.into_iter().map(SentPart::decode);
    Some(Answer { parts: parts.collect::<Result<_, _>>().ok()? })
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = parse_reply::<Sample>(bytes);
    let mut answers = bytes.split(|&byte| byte == b'\n').filter_map(answer);
    if let Some((one, other)) = answers.next().zip(answers.next()) {
        let agrees = |a, b| {
            compare(a, b, "it", Tolerance { relative: 0.1, absolute: 0.0, ..Tolerance::default() })
                .is_ok()
        };
        assert!(agrees(&one, &one));
        assert_eq!(agrees(&one, &other), agrees(&other, &one));
    }
});
