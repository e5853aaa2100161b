//! Reading the values of options. clap adds the option's name to each message.

use std::time::Duration;

use crate::infer::Given;
use crate::results::{Settings, Shard};
use crate::suite::unknown;
use crate::toolchain::Profile;

type Parsed<T> = Result<T, String>;

const MAX_REPETITIONS: usize = 10_000;
const MAX_LEN: f64 = (1u64 << 32) as f64;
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

pub fn len(text: &str) -> Parsed<usize> {
    let len = text
        .replace(['_', ','], "")
        .parse::<f64>()
        .ok()
        .filter(|len| len.fract() == 0.0 && (1.0..=MAX_LEN).contains(len));
    len.map(|len| len as usize)
        .ok_or("expected a number of elements from 1 to 2^32, such as 4096 or 1e6".to_owned())
}

pub(crate) fn argument(text: &str) -> Parsed<(String, Given)> {
    let (name, value) =
        text.split_once('=').ok_or("expected NAME=VALUE, such as n=100, x=0..9 or text=@FILE")?;
    let given = match value.parse()? {
        // The path is made absolute, so that a git revision is run on the same file.
        Given::File(path) => {
            Given::File(fs_err::canonicalize(path).map_err(|error| error.to_string())?)
        }
        other => other,
    };
    Ok((name.trim().to_owned(), given))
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
