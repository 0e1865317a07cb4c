//! The paper's Figure 4 as an SVG: cumulative PAR-2 against the number of queries.

use super::score::{Entry, Family};
use crate::display::{figure, printable};

const LEFT: f64 = 90.0;
const TOP: f64 = 20.0;
const WIDTH: f64 = 560.0;
const HEIGHT: f64 = 380.0;
const LEGEND_WIDTH: f64 = 330.0;
/// The paper draws its seven best single solvers.
const SINGLES: usize = 7;
const MOST_POINTS: usize = 400;
const COLOURS: [&str; 11] = [
    "#000000", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c564b", "#7f7f7f", "#9467bd",
    "#bcbd22",
];

/// Draws the virtual best, the first entry of each policy, and the best single solvers.
pub fn svg(entries: &[Entry]) -> String {
    let families = entries.chunk_by(|a, b| a.family == b.family);
    let drawn =
        families.flat_map(|family| family.iter().take(if family[0].family == Family::Single { SINGLES } else { 1 }));
    let curves: Vec<(&Entry, Vec<f64>)> = drawn.map(|entry| (entry, entry.cumulative_par2())).collect();
    let queries = curves[0].1.len() as f64;
    let highest = curves.iter().map(|(entry, _)| entry.par2()).fold(1e-6, f64::max);
    let (width, height) = (LEFT + WIDTH + LEGEND_WIDTH, TOP + HEIGHT + 55.0);
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">"#
        ),
        "<title>Cumulative PAR-2 against the number of queries. Lower is better.</title>".to_owned(),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
    ];
    parts.extend(axes(queries, highest));
    for (index, ((entry, curve), colour)) in curves.iter().zip(COLOURS).enumerate() {
        let pen = if entry.family == Family::Single {
            r#"stroke-width="1.3" stroke-dasharray="5 3""#
        } else {
            r#"stroke-width="2.2""#
        };
        let pen = format!(r#"fill="none" stroke="{colour}" {pen}"#);
        parts.push(format!(r#"<polyline points="{}" {pen}/>"#, points(curve, highest)));
        let (x, y) = (LEFT + WIDTH + 20.0, TOP + 10.0 + 22.0 * index as f64);
        parts.push(format!(r#"<path d="M{x} {y}h26" {pen}/>"#));
        parts.push(text(x + 34.0, y + 4.0, "start", &entry.name));
    }
    parts.join("\n") + "\n</svg>\n"
}

fn points(curve: &[f64], highest: f64) -> String {
    let mut points: Vec<String> = (curve.iter().enumerate().rev().step_by(curve.len().div_ceil(MOST_POINTS)))
        .map(|(place, par2)| {
            format!("{:.1},{:.1}", across((place + 1) as f64 / curve.len() as f64), up(par2 / highest))
        })
        .collect();
    points.push(format!("{},{}", across(0.0), up(0.0)));
    points.join(" ")
}

fn axes(queries: f64, highest: f64) -> Vec<String> {
    let mut parts = Vec::new();
    for tick in ticks(highest) {
        let y = up(tick / highest);
        parts.push(format!(r##"<path d="M{LEFT} {y:.1}h{WIDTH}" stroke="#e0e0e0"/>"##));
        parts.push(text(LEFT - 8.0, y + 4.0, "end", &figure(tick)));
    }
    for tick in ticks(queries).filter(|tick| tick.fract() == 0.0) {
        parts.push(text(across(tick / queries), up(0.0) + 20.0, "middle", &tick.to_string()));
    }
    parts.push(format!(r#"<path d="M{LEFT} {TOP}v{HEIGHT}h{WIDTH}" fill="none" stroke="black"/>"#));
    parts.push(text(across(0.5), up(0.0) + 44.0, "middle", "Queries"));
    let label = text(-up(0.5), 16.0, "middle", "Cumulative PAR-2 (s)");
    parts.push(format!(r#"<g transform="rotate(-90)">{label}</g>"#));
    parts
}

/// Round numbers from 0 to `most`.
fn ticks(most: f64) -> impl Iterator<Item = f64> {
    let unit = 10f64.powf((most / 7.0).log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * unit * 7.0 >= most).unwrap_or(10.0) * unit;
    (0..=7).map(move |index| f64::from(index) * step).filter(move |&tick| tick <= most)
}

fn across(share: f64) -> f64 {
    LEFT + WIDTH * share
}

fn up(share: f64) -> f64 {
    TOP + HEIGHT * (1.0 - share)
}

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    let content = printable(content).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{content}</text>"#)
}
