//! The command palette: every command, option, lesson, bundled set and term, found by typing part of its name.

use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::dialog::{Dialog, DialogResult, draw_frame, get_list_step, list_completion_hints};
use super::glossary::GLOSSARY;
use super::text_field::{TextField, expand_home};
use crate::data::{Source, samples};
use crate::explorer::action::{Action, ClickTarget, DialogId};
use crate::explorer::state::filter::FILTER_OPTIONS;
use crate::explorer::state::lesson::Lesson;
use crate::explorer::state::list::{find_visible_range, move_clamped};
use crate::explorer::state::options::OptionSpec;
use crate::explorer::terminal::Key;
use crate::explorer::widgets::bars::KeyHint;
use crate::explorer::widgets::layout::{take_bottom, take_top};
use crate::explorer::widgets::surface::{Surface, highlight_if};
use crate::explorer::widgets::table::TextTable;
use crate::figure::ColorRole;

/// A command of the keymap.
pub struct PaletteCommand {
    pub name: &'static str,
    pub description: &'static str,
    pub key: Key,
    pub action: Action,
}

#[derive(Clone)]
struct Entry {
    name: String,
    /// The command's key, or a sign of what the option takes.
    shortcut: String,
    description: String,
    /// `None` for an entry that needs a value: choosing it types its name.
    result: Option<DialogResult>,
}

pub struct PaletteDialog {
    entries: Vec<Entry>,
    options: Vec<OptionSpec>,
    query: TextField,
    matches: Vec<Entry>,
    cursor: usize,
    error: Option<String>,
}

impl Entry {
    fn new(name: impl Into<String>, description: impl Into<String>, result: Option<DialogResult>) -> Self {
        Self { name: name.into(), shortcut: String::new(), description: description.into(), result }
    }

    fn from_option(option: &OptionSpec, value: Option<&str>) -> Self {
        let is_flag = option.is_flag;
        let result = DialogResult::SetOption {
            name: option.name.clone(),
            value: value.filter(|&value| value != "default").map(str::to_owned),
            is_flag,
        };
        let name = value.map_or_else(|| option.name.clone(), |value| format!("{} {value}", option.name));
        let shortcut = if is_flag {
            "on/off"
        } else if value.is_none() {
            "..."
        } else {
            ""
        };
        let description = if FILTER_OPTIONS.contains(&&*option.name) && value == Some("default") {
            format!("Remove every --{}", option.name)
        } else {
            option.description.clone()
        };
        Self {
            shortcut: shortcut.to_owned(),
            ..Self::new(name, description, (is_flag || value.is_some()).then_some(result))
        }
    }

    /// Lower is better. `None` unless every word of the query is in the name or the description.
    fn rank(&self, query: &str) -> Option<u8> {
        let [name, description] = [&self.name, &self.description].map(|text| text.to_lowercase());
        let criteria = [
            name == query,
            name.starts_with(query),
            query.split_whitespace().all(|word| name.contains(word)),
            query.split_whitespace().all(|word| name.contains(word) || description.contains(word)),
        ];
        criteria.iter().position(|&is_met| is_met).map(|rank| rank as u8)
    }
}

impl PaletteDialog {
    pub fn new(
        commands: impl Iterator<Item = PaletteCommand>,
        options: Vec<OptionSpec>,
        lessons: &[Lesson],
        query: &str,
    ) -> Self {
        let commands = commands.map(|command| Entry {
            shortcut: command.key.to_string(),
            ..Entry::new(command.name, command.description, Some(DialogResult::Run(command.action)))
        });
        let lessons = lessons.iter().map(|lesson| {
            Entry::new(
                format!("lesson {}", lesson.name),
                &lesson.title,
                Some(DialogResult::OpenLesson(lesson.name.clone().into())),
            )
        });
        let samples = samples().iter().map(|sample| {
            Entry::new(
                format!("open @{}", sample.name),
                sample.about,
                Some(DialogResult::OpenSource(Source::Sample(sample))),
            )
        });
        let entries = commands
            .chain(options.iter().map(|option| Entry::from_option(option, None)))
            .chain(lessons)
            .chain(samples)
            .collect();
        let mut dialog = Self {
            entries,
            options,
            query: TextField::new(query),
            matches: Vec::new(),
            cursor: 0,
            error: None,
        };
        dialog.update_matches();
        dialog
    }

    fn update_matches(&mut self) {
        let query = self.query.text.trim_start().trim_start_matches('-');
        let (first_word, value) =
            query.split_once([' ', '=']).map_or(("", ""), |(word, rest)| (word, rest.trim()));
        let option = self
            .options
            .iter()
            .find(|option| !option.is_flag && option.name.eq_ignore_ascii_case(first_word));
        let lowercase_query = query.to_lowercase();
        let mut ranked: Vec<(u8, &Entry)> =
            self.entries.iter().filter_map(|entry| Some((entry.rank(&lowercase_query)?, entry))).collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        // After a word and a space, only the names that begin with that word are of interest.
        if option.is_some() || first_word == "lesson" {
            ranked.retain(|&(rank, _)| rank <= 1);
        }
        self.matches = ranked.into_iter().map(|(_, entry)| entry.clone()).collect();
        if let Some(option) = option.filter(|option| option.name == "where" && value.is_empty()) {
            let description =
                "Type a condition, such as plan=basic or age>=40, and the rows that satisfy it are fitted.";
            self.matches = vec![
                Entry::new("where COLUMN=VALUE", description, None),
                Entry::from_option(option, Some("default")),
            ];
        } else if let Some(option) = option {
            self.matches
                .extend(suggest_values(option, value).map(|value| Entry::from_option(option, Some(value))));
        } else if first_word == "lesson" {
            let result = (!value.is_empty()).then(|| DialogResult::OpenLesson(expand_home(value)));
            let name = format!("lesson {}", if value.is_empty() { "FILE.json" } else { value });
            self.matches.push(Entry::new(name, "your own lesson: type the name of its file", result));
        }
        // Terms come last, so that Enter still runs a command of the same name.
        let terms = GLOSSARY.iter().enumerate().filter(|(_, term)| term.matches(&lowercase_query));
        self.matches.extend(terms.map(|(index, term)| {
            let result = DialogResult::Run(Action::ShowDialog(DialogId::Term(index)));
            Entry {
                shortcut: "term".to_owned(),
                ..Entry::new(term.format_name(), term.definition, Some(result))
            }
        }));
        (self.cursor, self.error) = (0, None);
    }

    fn choose(&mut self) -> Option<DialogResult> {
        let entry = self.matches.get(self.cursor)?;
        entry.result.clone().or_else(|| {
            self.query.text = format!("{} ", self.matches[self.cursor].name.split(' ').next()?);
            self.update_matches();
            None
        })
    }
}

/// The option's choices that begin with `typed`, with an exact match first, and then the typed text itself.
fn suggest_values<'a>(option: &'a OptionSpec, typed: &'a str) -> impl Iterator<Item = &'a str> {
    let choices = option.choices.iter().map(String::as_str).chain(["default"]);
    let mut values: Vec<&str> =
        choices.filter(|choice| choice.to_lowercase().starts_with(&typed.to_lowercase())).collect();
    values.sort_by_key(|value| !value.eq_ignore_ascii_case(typed));
    if !typed.is_empty() && !values.iter().any(|value| value.eq_ignore_ascii_case(typed)) {
        values.insert(if option.choices.is_empty() { 0 } else { values.len() }, typed);
    }
    values.into_iter()
}

impl Dialog for PaletteDialog {
    fn handle_key(&mut self, key: Key) -> Option<DialogResult> {
        match key {
            Key::Escape => return Some(DialogResult::Cancel),
            Key::Enter => return self.choose(),
            Key::Tab => {
                let entry = self.matches.get(self.cursor)?;
                self.query.text = format!("{}{}", entry.name, if entry.result.is_none() { " " } else { "" });
                self.update_matches();
            }
            _ if self.query.handle_key(key) => self.update_matches(),
            _ => self.cursor = move_clamped(self.cursor, get_list_step(key), self.matches.len()),
        }
        None
    }

    fn handle_paste(&mut self, text: &str) {
        self.query.paste(text);
        self.update_matches();
    }

    fn handle_click(&mut self, index: usize) -> Option<DialogResult> {
        self.cursor = index;
        self.choose()
    }

    fn show_error(&mut self, message: &str) -> bool {
        self.error = Some(message.to_owned());
        true
    }

    fn draw(&mut self, area: Rect, surface: &mut Surface) {
        let mut inner = draw_frame("Commands, options, lessons and glossary", [90, 17], area, surface);
        surface.draw_line(take_top(&mut inner, 1), 0, self.query.render(": ", inner.width, surface));
        let (message, color) = match (&self.error, self.matches.get(self.cursor)) {
            (Some(error), _) => (error.as_str(), ColorRole::Warning),
            (None, Some(entry)) => (entry.description.as_str(), ColorRole::Plain),
            (None, None) => ("Nothing has that name.", ColorRole::Muted),
        };
        let width = inner.width;
        let message_area = take_bottom(&mut inner, surface.wrap(message, width, color).len().clamp(2, 6));
        surface.draw_paragraph(message_area, vec![surface.span(message, color).into()]);
        take_bottom(&mut inner, 1);
        let mut table = TextTable::new(&[0, 1, 2]);
        table.push(Vec::new());
        for index in
            find_visible_range(self.matches.len(), self.cursor, usize::from(inner.height).saturating_sub(1))
        {
            let entry = &self.matches[index];
            let padding = " ".repeat(20_usize.saturating_sub(entry.name.width()));
            let name = highlight_if(surface.plain(format!("{}{padding}", entry.name)), index == self.cursor);
            let is_repeated = index > 0 && self.matches[index - 1].description == entry.description;
            let description = surface.muted(if is_repeated { "" } else { &entry.description });
            table.push_clickable(
                vec![name, surface.accent(format!("{:<6}", entry.shortcut)), description],
                ClickTarget::DialogItem(index),
            );
        }
        table.draw(inner, surface);
    }

    fn list_key_hints(&self) -> Vec<KeyHint> {
        list_completion_hints("run")
    }
}
