//! Progress bars on standard error, drawn only on a terminal.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// A bar with no thread of its own, so that nothing is drawn while a sample is being taken.
pub(crate) fn bar(doing: &str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix:>10} [{bar:30}] {pos}/{len} {wide_msg}")
        .expect("the template is well formed")
        .progress_chars("=> ");
    let bar =
        ProgressBar::with_draw_target(Some(steps as u64), ProgressDrawTarget::stderr_with_hz(8))
            .with_style(style)
            .with_prefix(doing.to_owned())
            .with_finish(ProgressFinish::AndClear);
    bar.tick();
    bar
}
