//! A line chart as inline SVG. Its lines stretch to any width, and its labels keep their size.

use maud::{Markup, html};

use crate::figures::percent;

/// A place in the chart: the shares of its width from the left, and of its height from the bottom.
pub(super) type Point = (f64, f64);

/// A label, and its place along an axis.
pub(super) type Tick = (f64, String);

pub(super) struct Plot<'a> {
    /// What the chart shows, for a screen reader.
    pub(super) label: &'a str,
    pub(super) x: Vec<Tick>,
    pub(super) y: Vec<Tick>,
    /// Each line with its CSS class.
    pub(super) lines: Vec<(&'static str, Vec<Point>)>,
}

/// A line with more points than this gets no dots.
const MAX_DOTS: usize = 30;

impl Plot<'_> {
    pub(super) fn render(&self) -> Markup {
        let down = |y: f64| percent(1.0 - y);
        let path = |points: &[Point]| {
            let point = |(x, y): &Point| format!("{:.3},{:.3}", x, 1.0 - y);
            points.iter().map(point).collect::<Vec<_>>().join(" ")
        };
        html! {
            .plot { svg role="img" aria-label=(self.label) {
                @for (y, label) in &self.y {
                    line x2="100%" y1=(down(*y)) y2=(down(*y)) {}
                    text x="-8" y=(down(*y)) dy="4" text-anchor="end" { (label) }
                }
                @for (x, label) in &self.x {
                    text x=(percent(*x)) y="100%" dy="18" text-anchor="middle" { (label) }
                }
                @for (class, points) in &self.lines {
                    svg viewBox="0 0 1 1" preserveAspectRatio="none" {
                        polyline class=(class) points=(path(points)) {}
                    }
                    @if points.len() <= MAX_DOTS {
                        @for &(x, y) in points { circle class=(class) cx=(percent(x)) cy=(down(y)) r="3" {} }
                    }
                }
            } }
        }
    }
}
