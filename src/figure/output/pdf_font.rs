//! The objects of a PDF that embed the glyphs in use, as CID fonts with a map back to Unicode.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::io::{self, Write};
use std::sync::Arc;

use flate2::write::ZlibEncoder;
use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Filter, Finish, Name, Pdf, Rect, Ref, Str};
use read_fonts::FontRef;
use read_fonts::types::{F48Dot16, Tag};
use subsetter::GlyphRemapper;

use crate::figure::drawing::{Face, Glyph};

const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

/// A PDF, and the number of objects that it has.
pub struct PdfFile {
    pub pdf: Pdf,
    object_count: i32,
}

impl PdfFile {
    pub fn new() -> Self {
        Self { pdf: Pdf::new(), object_count: 0 }
    }

    pub fn allocate_ids<const N: usize>(&mut self) -> [Ref; N] {
        std::array::from_fn(|_| {
            self.object_count += 1;
            Ref::new(self.object_count)
        })
    }
}

pub fn compress_stream(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes)?;
    encoder.finish()
}

struct Subset {
    face: Arc<Face>,
    codes: GlyphRemapper,
    /// The text that a reader extracts for each code.
    texts: BTreeMap<u16, String>,
}

#[derive(Default)]
pub struct PdfFonts(Vec<Subset>);

impl PdfFonts {
    /// Records the glyphs that together draw `text`. Returns the font index and the code of each, and whether their
    /// codes map back to `text`: a code has one text, but a glyph may stand for several.
    pub fn add_cluster(&mut self, glyphs: &[Glyph], text: &str) -> (Vec<(usize, u16)>, bool) {
        let parts = glyphs.iter().zip(divide_text(glyphs, text));
        let codes: Vec<(usize, u16)> = parts.map(|(glyph, part)| self.add_glyph(glyph, part)).collect();
        let mapped = codes.iter().filter_map(|(index, code)| self.0[*index].texts.get(code));
        let characters = mapped.flat_map(|part| part.chars());
        // Right-to-left text is in visual order, which a reader reverses.
        let is_mapped = characters.clone().eq(text.chars()) || characters.rev().eq(text.chars());
        (codes, is_mapped)
    }

    fn add_glyph(&mut self, glyph: &Glyph, text: String) -> (usize, u16) {
        let index =
            self.0.iter().position(|subset| Arc::ptr_eq(&subset.face, &glyph.face)).unwrap_or_else(|| {
                self.0.push(Subset {
                    face: glyph.face.clone(),
                    codes: GlyphRemapper::new(),
                    texts: BTreeMap::new(),
                });
                self.0.len() - 1
            });
        let subset = &mut self.0[index];
        let code = subset.codes.remap(glyph.id as u16);
        if !text.is_empty() {
            subset.texts.entry(code).or_insert(text);
        }
        (index, code)
    }

    /// Writes every font, and returns their objects in the order of their indices.
    pub fn write_fonts(self, file: &mut PdfFile) -> io::Result<Vec<Ref>> {
        self.0.into_iter().map(|subset| subset.write_font(file)).collect()
    }
}

/// The characters of `text` that each glyph stands for. A character goes to its own glyph if shaping kept that, and
/// otherwise to the first glyph that shaping substituted.
fn divide_text(glyphs: &[Glyph], text: &str) -> Vec<String> {
    let is_nominal = |glyph: &Glyph, character: char| glyph.face.is_nominal_glyph(glyph.id, character);
    let substitute =
        glyphs.iter().position(|glyph| !text.chars().any(|character| is_nominal(glyph, character)));
    let mut parts = vec![String::new(); glyphs.len()];
    for character in text.chars() {
        let index =
            (0..glyphs.len()).find(|&index| parts[index].is_empty() && is_nominal(&glyphs[index], character));
        parts[index.or(substitute).unwrap_or(0)].push(character);
    }
    parts
}

impl Subset {
    /// A subset's name must begin with six capitals that tell it from other subsets of the font.
    fn create_name(&self) -> String {
        let hash =
            foldhash::fast::FixedState::default().hash_one(self.codes.remapped_gids().collect::<Vec<_>>());
        let tag: String = hash.to_le_bytes()[..6].iter().map(|byte| char::from(b'A' + byte % 26)).collect();
        format!("{tag}+{}", self.face.postscript_name)
    }

    fn write_font(self, file: &mut PdfFile) -> io::Result<Ref> {
        let (face, name) = (&self.face, self.create_name());
        let program = subsetter::subset(&face.file, face.index, &self.codes).map_err(|error| {
            io::Error::other(format!(
                "the font {} cannot be embedded ({error}); try .svg or .png",
                face.postscript_name
            ))
        })?;
        let cff_table = FontRef::new(&program).ok().and_then(|font| font.table_data(Tag::new(b"CFF ")));
        let [font_id, descendant_id, descriptor_id, program_id, map_id] = file.allocate_ids();
        let (pdf, name) = (&mut file.pdf, Name(name.as_bytes()));
        let mut font = pdf.type0_font(font_id);
        font.base_font(name).encoding_predefined(Name(b"Identity-H"));
        font.descendant_font(descendant_id).to_unicode(map_id);
        font.finish();

        // Glyph space has 1,000 units to the em.
        let scale = 1000.0 * face.unit_size() as f32;
        let widths =
            self.codes.remapped_gids().map(|id| scale * face.font.glyph_metrics().h_advance(id.into()));
        let mut descendant = pdf.cid_font(descendant_id);
        descendant.base_font(name).system_info(IDENTITY).font_descriptor(descriptor_id);
        descendant.widths().consecutive(0, widths);
        match cff_table {
            Some(_) => descendant.subtype(CidFontType::Type0),
            None => descendant.subtype(CidFontType::Type2).cid_to_gid_map_predefined(Name(b"Identity")),
        };
        descendant.finish();

        let bounds = face.font.metrics().bounds;
        let [left, bottom, right, top] = [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max]
            .map(|units| scale * F48Dot16::to_f64(units) as f32);
        let mut descriptor = pdf.font_descriptor(descriptor_id);
        descriptor.name(name).flags(FontFlags::SYMBOLIC).bbox(Rect::new(left, bottom, right, top));
        // These keys are required, but matter only for selecting text and for substituting a font.
        descriptor.italic_angle(0.0).ascent(760.0).descent(-240.0).cap_height(730.0).stem_v(80.0);
        if cff_table.is_some() {
            descriptor.font_file3(program_id)
        } else {
            descriptor.font_file2(program_id)
        };
        descriptor.finish();

        let compressed = compress_stream(cff_table.map_or(&program[..], |table| table.as_bytes()))?;
        let mut stream = pdf.stream(program_id, &compressed);
        stream.filter(Filter::FlateDecode);
        match cff_table {
            Some(_) => stream.pair(Name(b"Subtype"), Name(b"CIDFontType0C")),
            None => stream.pair(Name(b"Length1"), program.len() as i32),
        };
        stream.finish();
        let mut to_unicode = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
        self.texts.iter().for_each(|(&code, text)| to_unicode.pair_with_multiple(code, text.chars()));
        pdf.cmap(map_id, &to_unicode.finish());
        Ok(font_id)
    }
}
