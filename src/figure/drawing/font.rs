//! The embedded font, and system fonts for the scripts that it lacks.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use fontdb::{Database, FaceInfo, Style, Weight};
use read_fonts::model::{Blob, Font};
use read_fonts::{FontRef, TableProvider};

/// One face of a font file.
pub struct Face {
    pub font: Font,
    pub postscript_name: String,
    pub file: Blob,
    /// The index of the face in a font collection.
    pub index: u32,
}

impl Face {
    fn load(file: Blob, index: u32, postscript_name: &str) -> Option<Arc<Self>> {
        let font = Font::new(file.clone(), index)?;
        Some(Arc::new(Self { font, postscript_name: postscript_name.to_owned(), file, index }))
    }

    fn has_glyph(&self, character: char) -> bool {
        self.font.charmap().map_unicode(character).is_some()
    }

    /// Whether `glyph_id` is the glyph of `character` before shaping.
    pub fn is_nominal_glyph(&self, glyph_id: u32, character: char) -> bool {
        self.font.charmap().map_unicode(character).is_some_and(|id| id.to_u32() == glyph_id)
    }

    /// The size of a font unit, in ems.
    pub fn unit_size(&self) -> f64 {
        f64::from(self.font.units_per_em()).recip()
    }
}

static EMBEDDED: LazyLock<Arc<Face>> = LazyLock::new(|| {
    Face::load(dejavu::sans::regular().into(), 0, "DejaVuSans").expect("the embedded font is valid")
});

/// Initialized at the first character that the embedded font lacks, since scanning for fonts takes time.
static SYSTEM_FONTS: LazyLock<Mutex<FallbackFonts>> = LazyLock::new(|| {
    let mut database = Database::new();
    database.load_system_fonts();
    Mutex::new(FallbackFonts { database, loaded: Vec::new(), unsupported: HashSet::new() })
});

/// The face that draws `character` of `text`. If no font has it, the embedded face draws a box.
pub fn select_face(character: char, text: &str) -> Arc<Face> {
    if EMBEDDED.has_glyph(character) {
        return EMBEDDED.clone();
    }
    let fallback = SYSTEM_FONTS.lock().unwrap_or_else(PoisonError::into_inner).find_face(character, text);
    fallback.unwrap_or_else(|| EMBEDDED.clone())
}

struct FallbackFonts {
    database: Database,
    loaded: Vec<Arc<Face>>,
    /// The characters that no installed font has.
    unsupported: HashSet<char>,
}

impl FallbackFonts {
    fn find_face(&mut self, character: char, text: &str) -> Option<Arc<Face>> {
        if let Some(face) = self.loaded.iter().find(|face| face.has_glyph(character)) {
            return Some(face.clone());
        }
        if !self.unsupported.insert(character) {
            return None;
        }
        let region = guess_han_region(text);
        let mut faces: Vec<&FaceInfo> = self.database.faces().collect();
        faces.sort_by_key(|face| {
            let name = face.post_script_name.as_str();
            let is_regional =
                name.split('-').next().is_some_and(|family| family.to_lowercase().ends_with(region));
            let style = (face.style != Style::Normal, face.weight.0.abs_diff(Weight::NORMAL.0));
            (style, name.contains("Mono"), !name.contains("Sans"), !is_regional, name)
        });
        let face = faces.into_iter().find_map(|face| {
            self.database.with_face_data(face.id, |file, index| {
                let font = FontRef::from_index(file, index).ok()?;
                // Emoji fonts have bitmaps only.
                let has_outlines = font.glyf().is_ok() || font.cff().is_ok() || font.cff2().is_ok();
                font.cmap().ok()?.map_codepoint(character).filter(|_| has_outlines)?;
                Face::load(file.to_vec().into(), index, &face.post_script_name)
            })?
        })?;
        self.unsupported.remove(&character);
        self.loaded.push(face.clone());
        Some(face)
    }
}

/// The suffix of the font names for the text's language, since Han characters have regional forms.
fn guess_han_region(text: &str) -> &'static str {
    let has_kana = text.chars().any(|character| matches!(character, '\u{3041}'..='\u{30ff}'));
    match std::env::var("LANG").unwrap_or_default().get(..5) {
        _ if has_kana => "jp",
        Some("ja_JP") => "jp",
        Some("ko_KR") => "kr",
        Some("zh_TW" | "zh_HK") => "tc",
        _ => "sc",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fallback_is_an_installed_face_that_has_the_character() {
        let mut database = Database::new();
        database.load_font_data(dejavu::sans_mono::regular().to_vec());
        database.load_font_data(dejavu::serif::regular().to_vec());
        let mut fonts = FallbackFonts { database, loaded: Vec::new(), unsupported: HashSet::new() };
        let mut find_name =
            |character| fonts.find_face(character, "").map(|face| face.postscript_name.clone());
        assert_eq!(find_name('a').as_deref(), Some("DejaVuSerif"));
        // Of these two, only the monospaced face has Arabic, and neither has Han.
        assert_eq!(find_name('ب').as_deref(), Some("DejaVuSansMono"));
        assert_eq!(find_name('米'), None);
    }
}
