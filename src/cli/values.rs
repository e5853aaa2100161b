//! Reading the values of options. clap adds the option's name to each message.

use std::time::Duration;

use crate::results::{Settings, Shard};
use crate::suite::unknown;
use crate::toolchain::Profile;

type Parsed<T> = Result<T, String>;

const MAX_REPETITIONS: usize = 10_000;
const LONGEST_WAIT: Duration = Duration::from_secs(7 * 24 * 3600);

pub fn count(text: &str) -> Parsed<usize> {
    let count = text.parse().ok().filter(|count| (1..=MAX_REPETITIONS).contains(count));
    count.ok_or(format!("expected a whole number from 1 to {MAX_REPETITIONS}"))
}

/// "5" and "5%" both give 0.05.
pub fn percent(text: &str) -> Parsed<f64> {
    let number = text
        .trim_end_matches('%')
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|number| number.is_finite() && *number >= 0.0);
    number.map(|number| number / 100.0).ok_or("expected a percentage, such as 5 or 2.5%".to_owned())
}

pub fn seconds(text: &str) -> Parsed<Duration> {
    let plain = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let limit = plain
        .or_else(|| humantime::parse_duration(text).ok())
        .filter(|limit| !limit.is_zero() && *limit <= LONGEST_WAIT);
    limit.ok_or("expected seconds above 0 and up to a week, such as 30 or 0.5".to_owned())
}

pub fn sample_time(text: &str) -> Parsed<Duration> {
    let allowed = Duration::from_micros(1)..=Duration::from_secs(10);
    let time = humantime::parse_duration(text).ok().filter(|time| allowed.contains(time));
    time.ok_or("expected a time from 1us to 10s with its unit, such as 200us or 3ms".to_owned())
}

pub fn horizon(text: &str) -> Parsed<Duration> {
    let allowed = Settings::DEFAULT_HORIZON..=Duration::from_secs(60);
    let time = humantime::parse_duration(text).ok().filter(|time| allowed.contains(time));
    time.ok_or("expected a time from 100ms to 60s with its unit, such as 500ms or 2s".to_owned())
}

pub(crate) fn axis_value(text: &str) -> Parsed<(String, String)> {
    let (axis, value) = text.split_once('=').ok_or("expected AXIS=VALUE, such as size=1024")?;
    Ok((axis.trim().to_owned(), value.trim().to_owned()))
}

pub fn shard(text: &str) -> Parsed<Shard> {
    let parts = text
        .split_once('/')
        .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    let shard = parts
        .filter(|(index, count)| (1..=*count).contains(index))
        .map(|(index, count)| Shard { index, count });
    shard.ok_or("expected I/N with I from 1 to N, such as 2/4".to_owned())
}

pub fn profile(text: &str) -> Parsed<Profile> {
    let all = [Profile::Release, Profile::Size, Profile::Debug];
    all.into_iter()
        .find(|profile| profile.name() == text)
        .ok_or_else(|| unknown("profile", text, all.map(Profile::name)))
}
