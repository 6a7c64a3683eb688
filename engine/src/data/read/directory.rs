//! A folder as a table of documents, one for each text file in it or below it.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::input::{decoded, read_failure};
use super::lines::decode_utf8;
use crate::data::cell::Cell;
use crate::data::column::Column;
use crate::data::limits;
use crate::data::source::ReadOptions;
use crate::data::storage::Cells;
use crate::data::table::{FOLDER_TEXT, Table};
use crate::error::{InputError, Result};
use crate::note::Note;
use crate::numeric::map_parallel;
use crate::text::{format_count, format_list};
use crate::watch::Watch;

/// Columns `file` and `text`, and `folder` if there are subfolders, which often name the classes.
pub fn read_documents(root: &Path, files: &[PathBuf], options: &ReadOptions, watch: &Watch) -> Result<Table> {
    let [mut names, mut directories, mut texts] = [(); 3].map(|()| Cells::text());
    let (mut skipped, mut is_nested) = (Vec::new(), false);
    for batch in files.chunks(256) {
        watch.check().and(limits::check_memory(2 * texts.bytes() as u64))?;
        watch.report(format!("reading: {}", format_count(texts.len(), "document")));
        let documents: Vec<_> = map_parallel(batch, |file| document(&root.join(file), options));
        for (file, document) in batch.iter().zip(documents) {
            let name = file.to_string_lossy();

            let Some(text) = document.map_err(|error| error.in_file(&*name))? else {
                skipped.push(name);
                continue;
            };
            let directory = file.parent().unwrap_or(file).to_string_lossy();
            is_nested |= !directory.is_empty();
            names.push(&name, Cell::Word);
            directories.push(&directory, Cell::Word);
            texts.push(&text, Cell::Word);
        }
    }
    if texts.len() == 0 {
        return Err(InputError::unusable_data("the folder has no text files")
            .with_remedy("give a table, or a folder of documents"));
    }
    let columns =
        [Some(("file", names)), is_nested.then_some(("folder", directories)), Some((FOLDER_TEXT, texts))];
    let mut table = Table::of(
        columns.into_iter().flatten().map(|(name, cells)| Column::new(name, cells, None)).collect(),
    );
    table.is_folder = true;
    if !skipped.is_empty() {
        table.notes.push(Note::new(
            "files-left-out",
            format!("Left out what is not text: {}.", format_list(skipped, 3)),
        ));
    }
    Ok(table)
}

/// The files below `root`, sorted and relative to it, without hidden ones. Links to folders are not followed.
pub fn list_files(root: &Path, watch: &Watch) -> Result<Vec<PathBuf>> {
    let (mut files, mut directories) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(directory) = directories.pop() {
        watch.check()?;
        for entry in fs::read_dir(root.join(&directory)).map_err(read_failure)? {
            let entry = entry.map_err(read_failure)?;
            let (kind, path) = (entry.file_type().map_err(read_failure)?, directory.join(entry.file_name()));
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if kind.is_dir() {
                directories.push(path);
            } else if kind.is_file() || entry.path().is_file() {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

/// The file's text, or nothing if it is binary.
fn document(path: &Path, options: &ReadOptions) -> Result<Option<String>> {
    let mut bytes = Vec::new();
    let stream = decoded(Box::new(File::open(path).map_err(read_failure)?), options)?;
    stream.take(limits::LINE as u64 + 1).read_to_end(&mut bytes).map_err(read_failure)?;
    if bytes.contains(&0) {
        return Ok(None);
    }
    if bytes.len() > limits::LINE {
        return Err(
            InputError::limit_exceeded("the document", limits::LINE >> 20, "MB").with_remedy("split it")
        );
    }
    decode_utf8(&bytes, 1).map(|text| Some(text.to_owned()))
}

/// Refuses a table format that keeps deleted and replaced rows in its data files, and lists the live ones in a log.
pub fn refuse_versioned_table(root: &Path, files: &[PathBuf]) -> Result<()> {
    let formats = [
        ("Delta Lake", files.iter().any(|file| file.iter().any(|part| part == "_delta_log"))),
        (
            "Iceberg",
            files.iter().any(|file| file.to_string_lossy().ends_with(".metadata.json"))
                && root.join("metadata").is_dir(),
        ),
        ("Hudi", root.join(".hoodie").is_dir()),
    ];
    formats.into_iter().find(|format| format.1).map_or(Ok(()), |(name, _)| {
        let reason = format!("it holds a table in {name} format, whose files include deleted rows");
        Err(InputError::unusable_data(reason).with_remedy("export its current version as Parquet or CSV"))
    })
}
