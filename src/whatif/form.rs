//! Controls. Adding one reads its value from the address, and gives that value only if it is a usable change.

use rust_decimal::Decimal;
use rustc_hash::FxHashSet;

use super::query::Query;
use crate::model::parse_number;
use crate::text::shorten;

pub struct Form<'a> {
    pub query: &'a Query,
    pub groups: Vec<Group>,
    /// Each change in words.
    pub changes: Vec<String>,
    /// Each value that could not be used, with why.
    pub problems: Vec<String>,
    known: FxHashSet<String>,
}

pub struct Group {
    pub title: String,
    pub note: String,
    pub controls: Vec<Control>,
}

#[derive(Default)]
pub struct Control {
    /// In the address.
    pub name: String,
    pub label: String,
    /// What the label is about, for the list of changes.
    pub subject: Option<String>,
    pub hint: String,
    pub input: Input,
    pub value: String,
    /// The value that is no change.
    pub written: String,
    /// A change to it changes other controls.
    pub redraws: bool,
    /// The control whose value must not be below this one's, or above it.
    pub below: Option<String>,
    pub above: Option<String>,
}

#[derive(Default)]
pub enum Input {
    Number(Scale),
    /// Values and their labels.
    Select(Vec<(String, String)>),
    #[default]
    Switch,
    Search,
    Text {
        placeholder: String,
        suggests_nodes: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Scale {
    pub least: i64,
    pub most: i64,
    /// The slider's far end. Without one there is only a box.
    pub slides_to: Option<i64>,
    pub step: &'static str,
    pub is_whole: bool,
    pub unit: &'static str,
}

impl Control {
    pub fn new(name: impl Into<String>, label: impl Into<String>) -> Self {
        Self { name: name.into(), label: label.into(), ..Self::default() }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    pub fn redraws(self) -> Self {
        Self { redraws: true, ..self }
    }

    /// Unique on the page, and the same from one drawing to the next.
    pub fn id(&self) -> String {
        let name: String = form_urlencoded::byte_serialize(self.name.as_bytes()).collect();
        format!("{}-{name}", if matches!(self.input, Input::Text { .. }) { "text" } else { "set" })
    }
}

impl Scale {
    pub const fn whole(least: i64, slides_to: i64, most: i64, unit: &'static str) -> Self {
        Self { least, most, slides_to: Some(slides_to), step: "1", is_whole: true, unit }
    }

    pub const fn fractional(self, step: &'static str) -> Self {
        Self { step, is_whole: false, ..self }
    }

    pub const fn without_slider(self) -> Self {
        Self { slides_to: None, ..self }
    }

    fn read(&self, text: &str) -> Result<Decimal, String> {
        let fits = |number: &Decimal| {
            (self.least.into()..=self.most.into()).contains(number) && (number.is_integer() || !self.is_whole)
        };
        let number = parse_number(text.trim()).map(|number| number.round_dp(4).normalize()).filter(fits);
        let sort = if self.is_whole { "a whole number" } else { "a number" };
        number.ok_or_else(|| format!("it takes {sort} from {} to {}", self.least, self.most))
    }

    /// Leaves the slider room above a large value.
    fn around(self, value: Option<Decimal>) -> Self {
        let double = value.and_then(|value| i64::try_from(value.ceil()).ok()).unwrap_or(0).saturating_mul(2);
        Self { slides_to: self.slides_to.map(|end| end.max(double).min(self.most)), ..self }
    }
}

impl<'a> Form<'a> {
    /// `known` are the names in the address that are not controls.
    pub fn new(query: &'a Query, known: &[&str]) -> Self {
        let known = known.iter().map(|name| (*name).to_owned()).collect();
        Self { query, groups: Vec::new(), changes: Vec::new(), problems: Vec::new(), known }
    }

    /// Starts the group that the next controls go in.
    pub fn group(&mut self, title: impl Into<String>, note: impl Into<String>) {
        self.groups.push(Group { title: title.into(), note: note.into(), controls: Vec::new() });
    }

    pub fn number(&mut self, control: Control, written: Option<Decimal>, scale: Scale) -> Option<Decimal> {
        let written = written.map(|number| number.round_dp(4).normalize());
        let given = self.read(&control, |text| scale.read(text)).filter(|number| Some(*number) != written);
        let text = |number: Option<Decimal>| number.map(|number| number.to_string()).unwrap_or_default();
        if let Some(number) = given {
            let unit = if scale.unit.starts_with(char::is_alphabetic) {
                format!(" {}", scale.unit)
            } else {
                scale.unit.into()
            };
            self.record(&control, &text(written), &format!("{number}{unit}"));
        }
        let input = Input::Number(scale.around(given.max(written)));
        self.show(Control { input, value: text(given.or(written)), written: text(written), ..control });
        given
    }

    /// `options` are values and their labels.
    pub fn select(&mut self, control: Control, written: &str, options: Vec<(String, String)>) -> Option<String> {
        let label = |value: &str| options.iter().find(|(other, _)| other == value).map(|(_, label)| label.as_str());
        let given =
            self.read(&control, |text| label(text).map(|_| text.to_owned()).ok_or("it is not a choice here".into()));
        let given = given.filter(|value| value != written);
        if let Some(value) = &given {
            self.record(&control, label(written).unwrap_or_default(), label(value).unwrap_or_default());
        }
        let value = given.clone().unwrap_or_else(|| written.into());
        self.show(Control { input: Input::Select(options), value, written: written.into(), ..control });
        given
    }

    pub fn switch(&mut self, control: Control, written: bool) -> Option<bool> {
        let word = |is_on| if is_on { "on" } else { "off" };
        let read =
            |text: &str| [true, false].into_iter().find(|is_on| word(*is_on) == text).ok_or("it is on or off".into());
        let given = self.read(&control, read).filter(|is_on| *is_on != written);
        if given.is_some() {
            self.record(&control, word(written), word(!written));
        }
        self.show(Control { value: word(given.unwrap_or(written)).into(), written: word(written).into(), ..control });
        given
    }

    /// The value of a control in the address, if `parse` takes it.
    pub fn read<T>(&mut self, control: &Control, parse: impl FnOnce(&str) -> Result<T, String>) -> Option<T> {
        self.pass_over(&control.name);
        let text = self.query.get(&control.name)?;
        let refuse =
            |why| self.problems.push(format!("{}: “{}” is not used, as {why}.", control.label, shorten(text, 60)));
        parse(text).map_err(refuse).ok()
    }

    pub fn record(&mut self, control: &Control, from: &str, to: &str) {
        let subject = control.subject.as_ref().map(|subject| format!(" of {subject}")).unwrap_or_default();
        let from = if from.is_empty() { String::new() } else { format!("{from} → ") };
        self.changes.push(format!("{}{subject}: {from}{to}", control.label));
    }

    pub fn show(&mut self, control: Control) {
        if let Some(group) = self.groups.last_mut() {
            group.controls.push(control);
        }
    }

    /// Accepts a name that has no control just now.
    pub fn pass_over(&mut self, name: &str) {
        self.known.insert(name.into());
    }

    /// Reports what is left in the address, as after a task is renamed.
    pub fn finish(&mut self) {
        let strangers = self.query.names().filter(|name| !self.known.contains(*name));
        self.problems
            .extend(strangers.map(|name| format!("“{}” in the address matches nothing here.", shorten(name, 60))));
        self.groups.retain(|group| !group.controls.is_empty());
    }
}

pub fn options<const N: usize>(pairs: [(&str, &str); N]) -> Vec<(String, String)> {
    pairs.into_iter().map(|(value, label)| (value.into(), label.into())).collect()
}
