//! What is read from the workbook's archive directly, because `calamine` does not report it.

use std::io::{self, BufReader, Cursor, Read};

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::data::limits;
use crate::data::read::panic_guard::decode_error;
use crate::error::{Error, Result};
use crate::watch::Watch;

pub const FORMAT_NAME: &str = "an xlsx workbook";

pub fn convert_error(error: impl std::fmt::Display) -> Error {
    decode_error(FORMAT_NAME, error)
}

pub struct Archive<'a>(ZipArchive<Cursor<&'a [u8]>>);

impl<'a> Archive<'a> {
    /// An archive may lie about its sizes, so each part is unpacked to be measured.
    pub fn open(bytes: &'a [u8], watch: &Watch) -> Result<Self> {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(convert_error)?;
        let mut total_bytes = 0;
        for index in 0..archive.len() {
            let mut part = archive.by_index(index).map_err(convert_error)?;
            while let count @ 1.. =
                io::copy(&mut part.by_ref().take(1 << 20), &mut io::sink()).map_err(convert_error)?
            {
                total_bytes += count;
                watch.check().and(limits::check_decompressed(bytes.len() as u64, total_bytes))?;
            }
        }
        Ok(Self(archive))
    }

    /// The numbers, from 1, of the rows of a sheet that are hidden by hand or by a filter.
    pub fn list_hidden_rows(&mut self, sheet_name: &str) -> Result<Vec<usize>> {
        let (mut relationship, mut target, mut hidden_rows, mut row_number) = (None, None, Vec::new(), 0);
        self.visit_elements("xl/workbook.xml", "sheet", |sheet| {
            if get_attribute(sheet, "name").as_deref() == Some(sheet_name) {
                relationship = get_attribute(sheet, "id");
            }
        })?;
        self.visit_elements("xl/_rels/workbook.xml.rels", "Relationship", |link| {
            if get_attribute(link, "Id") == relationship {
                target = get_attribute(link, "Target");
            }
        })?;
        let target = target.unwrap_or_default();
        let path = target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), str::to_owned);
        self.visit_elements(&path, "row", |row| {
            row_number =
                get_attribute(row, "r").and_then(|number| number.parse().ok()).unwrap_or(row_number + 1);
            if matches!(get_attribute(row, "hidden").as_deref(), Some("1" | "true")) {
                hidden_rows.push(row_number);
            }
        })?;
        Ok(hidden_rows)
    }

    /// Calls `visit` with each element called `name` in the part at `path`, if the archive has that part.
    fn visit_elements(&mut self, path: &str, name: &str, mut visit: impl FnMut(&BytesStart)) -> Result<()> {
        let Ok(part) = self.0.by_name(path) else { return Ok(()) };
        let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(part)), Vec::new());
        loop {
            match reader.read_event_into(&mut buffer).map_err(convert_error)? {
                Event::Start(element) | Event::Empty(element) if element.local_name().as_ref() == name => {
                    visit(&element)
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
            buffer.clear();
        }
    }
}

fn get_attribute(element: &BytesStart, name: &str) -> Option<String> {
    let attribute =
        element.attributes().flatten().find(|attribute| attribute.key.local_name().as_ref() == name)?;
    Some(attribute.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}
