//! An animation as one GIF, or as a numbered file for each frame.

use std::path::{Path, PathBuf};

use super::output::{check_output, write_whole};
use crate::error::{Result, UsageError};
use crate::figure::{Animation, FigureFormat, write_gif};
use crate::numeric::try_map_parallel;
use crate::watch::Watch;

/// The frames that three digits can number. A run of a billion iterations in half steps has fewer.
const MAX_FRAME_COUNT: usize = 1000;

/// The format of the numbered frames that `path` names, or `None` for a GIF.
fn find_frame_format(path: &Path) -> Result<Option<FigureFormat>> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gif")) {
        return Ok(None);
    }
    FigureFormat::from_path(path).map(Some).map_err(|_| {
        UsageError::invalid_request(format!("cannot write an animation to {path:?}"))
            .with_remedy("end its name in .gif, or in .png, .svg or .pdf for numbered frames")
    })
}

/// `run.png` becomes `run-007.png`.
fn number_path(path: &Path, index: usize) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{index:03}."));
    name.push(path.extension().unwrap_or_default());
    path.with_file_name(name)
}

/// Every file that an animation to `path` may write, from the first. The frame count is known only after the run.
pub fn list_animation_paths(path: &Path) -> Result<Vec<PathBuf>> {
    let list_frames = |_| (0..MAX_FRAME_COUNT).map(|index| number_path(path, index)).collect();
    Ok(find_frame_format(path)?.map_or_else(|| vec![path.to_owned()], list_frames))
}

pub fn write_animation(animation: &Animation, path: &Path, inputs: &[PathBuf], watch: &Watch) -> Result<()> {
    let Some(format) = find_frame_format(path)? else {
        return write_whole(path, inputs, |file| write_gif(animation, file, watch));
    };
    (0..animation.frame_count).try_for_each(|index| check_output(&number_path(path, index), inputs))?;
    let write_frame = |index: usize| {
        let bytes = animation.create_frame(index)?.encode(format)?;
        write_whole(&number_path(path, index), inputs, |file| file.write_all(&bytes))
    };
    animation.list_batches(watch).try_for_each(|batch| try_map_parallel(batch?, write_frame).map(drop))
}
