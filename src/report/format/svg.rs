//! The ratio plots alone, one under another, as an image for a README.

use anyhow::{Result, ensure};
use maud::{PreEscaped, html};

use super::plot::{self, ratios, text};
use crate::results::Results;

const WIDTH: f64 = 820.0;
const MARGIN: f64 = 20.0;
const TITLE_HEIGHT: f64 = 24.0;

pub fn render(results: &Results) -> Result<String> {
    let (mut plots, mut height) = (Vec::new(), MARGIN);
    for suite in &results.suites {
        let Some(plot) = ratios::draw(suite, |_| None) else { continue };
        let left = MARGIN + plot.labels_width;
        plots.push(html! {
            text.title x=(MARGIN) y=(height + 6.0) { (text(&ratios::caption(suite))) }
            svg x=(left) y=(height + TITLE_HEIGHT) width=(WIDTH - left - plot::GUTTER - MARGIN) height=(plot.height) overflow="visible" {
                (plot.drawing)
            }
        });
        height += TITLE_HEIGHT + plot.height + MARGIN;
    }
    ensure!(!plots.is_empty(), "these results hold no ratios to plot; those need two timed builds");
    let image = html! {
        svg.plot xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height=(height) viewBox={ "0 0 " (WIDTH) " " (height) } role="img" {
            title { "Ratios between builds, with intervals, on a logarithmic axis" }
            style { (PreEscaped(plot::STYLE)) }
            (plot::shapes())
            rect.paper width="100%" height="100%" rx="8" {}
            @for plot in plots { (plot) }
        }
    };
    Ok(image.into_string() + "\n")
}
