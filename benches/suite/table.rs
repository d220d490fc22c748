//! Printing the results, a row as soon as it is measured.

use std::time::Duration;

use kernel_runtime::Engine;

/// One kernel's best times.
pub struct Row {
    pub name: &'static str,
    pub engine: Engine,
    /// One for each time column.
    pub times: Vec<Duration>,
    /// One for each ratio column.
    pub ratios: Vec<f64>,
}

/// Columns of times in milliseconds, then columns of ratios.
pub struct Table {
    time_columns: usize,
    ratios: Vec<Vec<f64>>,
}

impl Table {
    pub fn start(title: &str, times: &[String], ratios: &[String]) -> Self {
        println!("\n{title}\n");
        print_line("kernel", "engine", times.iter().chain(ratios).cloned());
        Self {
            time_columns: times.len(),
            ratios: vec![Vec::new(); ratios.len()],
        }
    }

    pub fn add(&mut self, row: &Row) {
        let times = row
            .times
            .iter()
            .map(|time| format!("{:.3}", time.as_secs_f64() * 1e3));
        let ratios = row.ratios.iter().map(|ratio| format!("{ratio:.2}"));
        print_line(row.name, &row.engine.to_string(), times.chain(ratios));
        for (column, &ratio) in self.ratios.iter_mut().zip(&row.ratios) {
            column.push(ratio);
        }
    }

    pub fn finish(self) {
        let means = self.ratios.iter().map(|column| {
            let logs = column.iter().map(|ratio| ratio.ln());
            format!("{:.2}", (logs.sum::<f64>() / column.len() as f64).exp())
        });
        let blanks = vec![String::new(); self.time_columns];
        print_line("geometric mean", "", blanks.into_iter().chain(means));
    }
}

fn print_line(name: &str, engine: &str, cells: impl Iterator<Item = String>) {
    let cells: String = cells.map(|cell| format!("{cell:>11}")).collect();
    println!("{name:<15}{engine:<8}{cells}");
}
