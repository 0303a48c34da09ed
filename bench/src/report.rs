//! The table of results.

use comfy_table::{CellAlignment, Table, presets};

/// One comparison with a baseline that was measured in the same run.
#[derive(Clone, Debug)]
pub struct Row {
    /// What was measured.
    pub work: String,
    /// What it is compared with.
    pub baseline: &'static str,
    /// The unit of both figures, such as `GB/s` or `s`.
    pub unit: &'static str,
    /// Our figure.
    pub ours: f64,
    /// The baseline's figure.
    pub theirs: f64,
    /// What the ratio of the two should be.
    pub goal: Goal,
}

/// A bound on the ratio of our figure to the baseline's.
#[derive(Clone, Copy, Debug)]
pub enum Goal {
    /// For a speed.
    AtLeast(f64),
    /// For a cost, such as time or memory.
    AtMost(f64),
    /// The row is only for information.
    None,
}

impl Goal {
    fn verdict(self, ratio: f64) -> String {
        let (sign, bound, is_met) = match self {
            Self::AtLeast(bound) => ('≥', bound, ratio >= bound),
            Self::AtMost(bound) => ('≤', bound, ratio <= bound),
            Self::None => return String::new(),
        };
        format!("{sign} {bound}: {}", if is_met { "met" } else { "MISSED" })
    }
}

fn figure(value: f64, unit: &str) -> String {
    let decimals = [1.0, 10.0, 1000.0].iter().filter(|&&limit| value < limit).count();
    format!("{value:.decimals$} {unit}")
}

/// The rows as a Markdown table.
pub fn table(rows: &[Row]) -> Table {
    let mut table = Table::new();
    table.load_preset(presets::ASCII_MARKDOWN).set_header(["Work", "ptx!", "Baseline", "Its figure", "Ratio", "Goal"]);
    for row in rows {
        let ratio = row.ours / row.theirs;
        table.add_row([
            row.work.clone(),
            figure(row.ours, row.unit),
            row.baseline.to_owned(),
            figure(row.theirs, row.unit),
            format!("{ratio:.3}"),
            row.goal.verdict(ratio),
        ]);
    }
    for (_, column) in table.column_iter_mut().enumerate().filter(|(index, _)| [1, 3, 4].contains(index)) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missed_goal_is_shown() {
        let row = |ours, goal| Row { work: "sum".into(), baseline: "nvcc", unit: "G/s", ours, theirs: 100.0, goal };
        let missed = |row| table(&[row]).to_string().contains("MISSED");
        assert!(missed(row(97.9, Goal::AtLeast(0.98))));
        assert!(!missed(row(98.1, Goal::AtLeast(0.98))));
        assert!(missed(row(251.0, Goal::AtMost(2.5))));
        assert!(!missed(row(249.0, Goal::AtMost(2.5))));
        assert!(missed(row(f64::NAN, Goal::AtMost(2.5))));
    }
}
