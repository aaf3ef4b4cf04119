//! The controls of a view. Adding one reads its value from the address, and gives that value only if it is a usable change.

use rust_decimal::Decimal;
use rustc_hash::{FxHashMap, FxHashSet};

use super::number::NumberRange;
use crate::text::shorten;
use crate::whatif::address;
use crate::whatif::query::Query;

pub struct Form<'a> {
    pub query: &'a Query,
    /// The query, with only the values that count.
    pub accepted: Query,
    pub groups: Vec<Group>,
    /// Each change in words.
    pub changes: Vec<String>,
    /// Each value that could not be used: its name, and why.
    pub problems: Vec<(String, String)>,
    /// Each refused text with the reason, by its control's name. It is kept here until that control is shown.
    refused: FxHashMap<String, (String, String)>,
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
    /// The value in the files, which counts as no change.
    pub written: String,
    /// What was typed and is not used, with the message about it.
    pub refused: Option<(String, String)>,
    /// A change to it changes the list of node types.
    pub redraws: bool,
    /// It is one end of a range, and may push the other end along.
    pub is_paired: bool,
}

#[derive(Default)]
pub enum Input {
    Number(NumberRange),
    /// Values and their labels.
    Select(Vec<(String, String)>),
    #[default]
    Switch,
    Text {
        placeholder: String,
        suggests_nodes: bool,
    },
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

    /// What its box holds: text that was refused stays there to be corrected.
    pub fn text(&self) -> &str {
        self.refused.as_ref().map_or(&self.value, |(text, _)| text)
    }
}

impl<'a> Form<'a> {
    pub fn new(query: &'a Query) -> Self {
        let (groups, changes, problems, refused, known) = Default::default();
        Self { query, accepted: query.clone(), groups, changes, problems, refused, known }
    }

    /// Starts the group that the next controls go in.
    pub fn group(&mut self, title: impl Into<String>, note: impl Into<String>) {
        self.groups.push(Group { title: title.into(), note: note.into(), controls: Vec::new() });
    }

    pub fn number(&mut self, control: Control, written: Option<Decimal>, range: NumberRange) -> Option<Decimal> {
        let given = self.read(&control, |text| range.read(text));
        self.show_number(control, written, given, range)
    }

    /// The two ends of a range. Where they would cross, the one that was set last pushes the other along.
    pub fn range(
        &mut self,
        ends: [Control; 2],
        written: [Option<Decimal>; 2],
        range: NumberRange,
    ) -> [Option<Decimal>; 2] {
        let [mut low, mut high] = ends.each_ref().map(|end| self.read(end, |text| range.read(text)));
        let order = |value: Option<Decimal>, end: &Control| value.and(self.query.position(&end.name));
        if low.or(high).is_some() && low.or(written[0]).zip(high.or(written[1])).is_some_and(|(low, high)| low > high) {
            if order(low, &ends[0]) > order(high, &ends[1]) {
                high = low;
            } else {
                low = high;
            }
        }
        let [first, second] = ends.map(|end| Control { is_paired: true, ..end });
        [self.show_number(first, written[0], low, range), self.show_number(second, written[1], high, range)]
    }

    fn show_number(
        &mut self,
        control: Control,
        written: Option<Decimal>,
        given: Option<Decimal>,
        range: NumberRange,
    ) -> Option<Decimal> {
        let written = written.map(|number| number.round_dp(4).normalize());
        let given = given.filter(|number| Some(*number) != written);
        let text = |number: Option<Decimal>| number.map(|number| number.to_string()).unwrap_or_default();
        if let Some(number) = given {
            self.record(&control, &text(written), &range.with_unit(number));
        }
        let input = Input::Number(range.around(given.max(written)));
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

    /// Shows a list at its written value, ignoring a value in the address that is meant for another view.
    pub fn show_unchanged(&mut self, control: Control, written: &str, options: Vec<(String, String)>) {
        self.accept_name(&control.name);
        self.show(Control { input: Input::Select(options), value: written.into(), written: written.into(), ..control });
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

    /// The latest of a control's values that `parse` takes. If that is not the last one, the user is told.
    pub fn read<T>(&mut self, control: &Control, parse: impl Fn(&str) -> Result<T, String>) -> Option<T> {
        let Control { name, label, .. } = control;
        self.accept_name(name);
        let last = self.query.get(name)?;
        let good = self.query.latest_first(name).find_map(|text| Some((text, parse(text).ok()?)));
        self.accepted.set(name, good.as_ref().map(|(text, _)| *text));
        if let Err(why) = parse(last) {
            let kept = good.as_ref().map_or("the original value".into(), |(text, _)| shorten(text, 60));
            let message = format!("“{}” is not used, as {why}. The figures are for {kept}.", shorten(last, 60));
            self.problems.push((name.clone(), format!("{label}: {message}")));
            self.refused.insert(name.clone(), (last.into(), message));
        }
        good.map(|(_, value)| value)
    }

    pub fn record(&mut self, control: &Control, from: &str, to: &str) {
        let subject = control.subject.as_ref().map(|subject| format!(" of {subject}")).unwrap_or_default();
        let from = if from.is_empty() { String::new() } else { format!("{from} → ") };
        self.changes.push(format!("{}{subject}: {from}{to}", control.label));
    }

    pub fn show(&mut self, control: Control) {
        let has_a_box = matches!(control.input, Input::Number(_) | Input::Text { .. });
        let refused = if has_a_box { self.refused.remove(&control.name) } else { None };
        if let Some(group) = self.groups.last_mut() {
            group.controls.push(Control { refused, ..control });
        }
    }

    /// A control that is shown.
    pub fn control_mut(&mut self, name: &str) -> Option<&mut Control> {
        self.groups.iter_mut().flat_map(|group| &mut group.controls).find(|control| control.name == name)
    }

    /// Accepts a name that has no control just now.
    pub fn accept_name(&mut self, name: &str) {
        self.known.insert(name.into());
    }

    /// Reports what is left in the address, as after a task is renamed.
    pub fn finish(&mut self) {
        let is_known =
            |name: &str| self.known.contains(name) || address::is_identity(name) || address::is_of_the_overview(name);
        for name in self.query.names().filter(|name| !is_known(name)) {
            self.problems.push((name.into(), format!("“{}” in the address matches nothing here.", shorten(name, 60))));
        }
        self.groups.retain(|group| !group.controls.is_empty());
    }
}

pub fn options<const N: usize>(pairs: [(&str, &str); N]) -> Vec<(String, String)> {
    pairs.into_iter().map(|(value, label)| (value.into(), label.into())).collect()
}

/// Choices that are their own labels. `written` is always among them, as `unset` if it is empty.
pub fn named_options<'a>(
    names: impl IntoIterator<Item = &'a str>,
    written: &str,
    unset: &str,
) -> Vec<(String, String)> {
    let mut options: Vec<(String, String)> = names.into_iter().map(|name| (name.into(), name.into())).collect();
    if options.iter().all(|(name, _)| name != written) {
        options.insert(0, (written.into(), if written.is_empty() { unset } else { written }.into()));
    }
    options
}
