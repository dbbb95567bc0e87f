//! Which rows the log viewer has: lines worth seeing, and folds in place of the rest.

use std::ops::Range;

/// A fold takes a row itself, so hiding fewer lines than this gains nothing.
const SHORTEST_FOLD: u64 = 4;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Row {
    Line(u64),
    Fold(Range<u64>),
}

#[derive(Debug, Default)]
pub struct Layout {
    segments: Vec<Segment>,
    rows: u64,
}

#[derive(Debug)]
struct Segment {
    first_row: u64,
    lines: Range<u64>,
    folded: bool,
}

impl Layout {
    /// Lays out lines 1 to `lines`, and folds all that is outside `open`. The ranges may overlap or overshoot.
    pub fn new(lines: u64, mut open: Vec<Range<u64>>) -> Self {
        let end = lines + 1;
        let mut layout = Self::default();
        let mut next = 1;
        open.push(end..end);
        open.sort_by_key(|range| range.start);
        for range in open {
            let start = range.start.clamp(next, end);
            let stop = range.end.clamp(start, end);
            layout.push(next..start, start - next >= SHORTEST_FOLD);
            layout.push(start..stop, false);
            next = stop;
        }
        layout
    }

    fn push(&mut self, lines: Range<u64>, folded: bool) {
        if !lines.is_empty() {
            let first_row = self.rows;
            self.rows += if folded { 1 } else { lines.end - lines.start };
            self.segments.push(Segment {
                first_row,
                lines,
                folded,
            });
        }
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    pub fn row(&self, row: u64) -> Option<Row> {
        if row >= self.rows {
            return None;
        }
        let segment = self
            .segments
            .iter()
            .rfind(|segment| segment.first_row <= row)?;
        Some(if segment.folded {
            Row::Fold(segment.lines.clone())
        } else {
            Row::Line(segment.lines.start + row - segment.first_row)
        })
    }

    /// The row that shows the line, or the fold that hides it.
    pub fn row_of(&self, line: u64) -> Option<u64> {
        let segment = self
            .segments
            .iter()
            .find(|segment| segment.lines.contains(&line))?;
        Some(
            segment.first_row
                + if segment.folded {
                    0
                } else {
                    line - segment.lines.start
                },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::{Layout, Row::*};

    #[test]
    fn long_gaps_fold_and_short_ones_stay() {
        let layout = Layout::new(100, vec![14..15, 10..12, 11..13, 100..140]);
        let rows: Vec<_> = (0..).map_while(|row| layout.row(row)).collect();
        assert_eq!(
            rows,
            [
                Fold(1..10),
                Line(10),
                Line(11),
                Line(12),
                Line(13),
                Line(14),
                Fold(15..100),
                Line(100)
            ]
        );
        assert_eq!(layout.rows(), 8);
        assert_eq!(
            [10, 14, 50, 101].map(|line| layout.row_of(line)),
            [Some(1), Some(5), Some(6), None]
        );
    }

    #[test]
    fn an_empty_log_has_no_rows() {
        assert_eq!(Layout::new(0, vec![0..9, 3..4]).row(0), None);
    }
}
