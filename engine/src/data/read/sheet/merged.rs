//! Merged cells, whose value a sheet stores only in the top left one.

use std::borrow::Cow;

use calamine::Dimensions;

use crate::data::read::record::Record;

/// Gives each cell of a merged region its value, for records that come in rising order.
pub struct MergedCells {
    /// The regions that start below the last record, the first of them last.
    upcoming: Vec<Dimensions>,
    open: Vec<(Dimensions, Cow<'static, str>)>,
}

impl MergedCells {
    pub fn new(mut regions: Vec<Dimensions>) -> Self {
        regions.sort_unstable_by_key(|region| std::cmp::Reverse(region.start));
        Self { upcoming: regions, open: Vec::new() }
    }

    pub fn fill_record(&mut self, record: &mut Record<'static>) {
        let row = record.line as u32 - 1;
        self.open.retain(|(region, _)| region.end.0 >= row);
        while let Some(region) = self.upcoming.pop_if(|region| region.start.0 <= row) {
            let value = record.cells.get(region.start.1 as usize).filter(|_| region.start.0 == row);
            self.open.extend(value.map(|value| (region, value.clone())));
        }
        // A title, a footer or a heading that spans columns would become a line of names.
        let is_row = record.has_number() && record.filled().count() > 1;
        for (region, value) in &self.open {
            let last =
                if is_row { region.end.1.clamp(region.start.1, 1 << 14) } else { region.start.1 } as usize;
            record.cells.resize(record.cells.len().max(last + 1), "".into());
            record.cells[region.start.1 as usize..=last].fill(value.clone());
        }
    }
}
