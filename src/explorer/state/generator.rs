//! Rows drawn from a Gaussian mixture whose settings the user changes live.

use std::f64::consts::{PI, TAU};

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::list::move_clamped;
use super::typed_data::CellTable;
use crate::numeric::SeededRng;

pub const GROUP_COLUMN: &str = "group";

/// A setting, and the values that it steps through.
pub struct GeneratorSetting {
    pub name: &'static str,
    pub description: &'static str,
    values: &'static [f64],
    default_index: usize,
}

#[rustfmt::skip]
pub const GENERATOR_SETTINGS: [GeneratorSetting; 7] = [
    GeneratorSetting { name: "separation", description: "The distance between neighboring means, in standard deviations.", default_index: 11,
        values: &[0.0, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 6.0, 8.0, 10.0] },
    GeneratorSetting { name: "size ratio", description: "How many times more rows the last group has than the first.", default_index: 0,
        values: &[1.0, 1.5, 2.0, 3.0, 5.0, 10.0, 20.0, 50.0] },
    GeneratorSetting { name: "width ratio", description: "How many times wider the last group is than the first.", default_index: 3,
        values: &[0.2, 0.33, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0] },
    GeneratorSetting { name: "rows", description: "The number of rows.", default_index: 5,
        values: &[10.0, 20.0, 50.0, 100.0, 200.0, 300.0, 500.0, 1000.0, 2000.0, 5000.0, 10_000.0] },
    GeneratorSetting { name: "groups", description: "The number of true groups. K follows it, and + or - changes K alone.", default_index: 1,
        values: &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0] },
    GeneratorSetting { name: "columns", description: "One column gives a histogram, and two a scatter.", default_index: 1,
        values: &[1.0, 2.0] },
    GeneratorSetting { name: "draw", description: "Another random sample from the same mixture.", default_index: 0,
        values: &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0] },
];

/// For each of [`GENERATOR_SETTINGS`], the index of its value.
#[derive(Clone, Copy)]
pub struct Generator([usize; GENERATOR_SETTINGS.len()]);

impl Default for Generator {
    fn default() -> Self {
        Self(GENERATOR_SETTINGS.map(|setting| setting.default_index))
    }
}

impl Generator {
    pub fn list_values(self) -> [f64; GENERATOR_SETTINGS.len()] {
        std::array::from_fn(|index| GENERATOR_SETTINGS[index].values[self.0[index]])
    }

    pub fn adjust(&mut self, index: usize, step: isize) {
        self.0[index] = move_clamped(self.0[index], step, GENERATOR_SETTINGS[index].values.len());
    }

    pub fn group_count(self) -> usize {
        let [.., group_count, _, _] = self.list_values();
        group_count as usize
    }

    /// Every setting but `draw` reuses the same random numbers, so that the rows glide as it changes.
    pub fn generate_rows(self) -> CellTable {
        let [separation, size_ratio, width_ratio, row_count, group_count, column_count, seed] =
            self.list_values();
        let column_count = column_count as usize;
        let interpolate_ratio = |ratio: f64, group: f64| ratio.powf(group / (group_count - 1.0).max(1.0));
        let sizes: Vec<f64> =
            (0..group_count as usize).map(|group| interpolate_ratio(size_ratio, group as f64)).collect();
        // The means lie on a line, or at the corners of a regular polygon.
        let locate_mean = |group: f64| {
            if column_count == 1 || group_count <= 2.0 {
                return [separation * (group - (group_count - 1.0) / 2.0), 0.0];
            }
            let (radius, angle) = (separation / 2.0 / (PI / group_count).sin(), TAU * group / group_count);
            [-radius * angle.cos(), radius * angle.sin()]
        };
        let mut random = SeededRng::seed_from_u64(seed as u64);
        let generate_row = |row: usize| {
            // Multiples of the golden ratio keep the groups' sizes near their proportions for any number of rows.
            let mut remaining = (row as f64 * 0.618_033_988_749_895).fract() * sizes.iter().sum::<f64>();
            let group = sizes.iter().take(sizes.len() - 1).take_while(|&size| {
                remaining -= size;
                remaining >= 0.0
            });
            let group = group.count() as f64;
            let point = locate_mean(group).map(|mean| {
                mean + interpolate_ratio(width_ratio, group) * random.sample::<f64, _>(StandardNormal)
            });
            let cells = point.into_iter().take(column_count).map(|value| format!("{value:.3}"));
            cells.chain([char::from(b'a' + group as u8).to_string()]).collect()
        };
        let columns =
            ["x", "y"].into_iter().take(column_count).chain([GROUP_COLUMN]).map(str::to_owned).collect();
        CellTable { columns, rows: (0..row_count as usize).map(generate_row).collect() }
    }
}
