//! CSV as spreadsheets save it: any delimiter, titles above the header, and blank, repeated or total rows below.

use std::cell::Cell;
use std::io::Read;

use csv::{ByteRecord, Reader, ReaderBuilder};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::{Export, cell};
use crate::error::Fatal;
use crate::text::{printable, shorten};

const DELIMITERS: [u8; 4] = *b",;\t|";
const MOST_ROWS_ABOVE_HEADER: usize = 30;

pub(super) struct Table {
    pub file: String,
    pub header: Header,
    reader: Reader<Box<dyn Read>>,
    /// Whether a comma in a number is its decimal point, once the file has shown that.
    decimal_comma: Cell<Option<bool>>,
}

pub(super) struct Header {
    /// In lower case, without spaces or punctuation.
    names: Vec<String>,
    record: ByteRecord,
}

#[derive(Clone, Copy)]
pub(super) struct Column {
    index: usize,
    pub name: &'static str,
}

pub(super) struct Row<'a> {
    record: &'a ByteRecord,
    decimal_comma: &'a Cell<Option<bool>>,
}

impl Table {
    /// Finds the first row that `recognise` takes for a header. `expected` says what those are.
    pub fn open<T>(
        export: Export,
        expected: &str,
        recognise: impl Fn(&Header) -> Option<T>,
    ) -> Result<(Self, T), Fatal> {
        let find = |delimiter| {
            let rows = reader(&export.head[..], delimiter).into_byte_records().map_while(Result::ok);
            rows.take(MOST_ROWS_ABOVE_HEADER)
                .map(Header::new)
                .enumerate()
                .find_map(|(above, header)| Some((recognise(&header)?, header, above, delimiter)))
        };
        let file = export.name.clone();
        let (layout, header, above, delimiter) =
            DELIMITERS.into_iter().find_map(find).ok_or_else(|| Fatal(format!("{file} is not {expected}")))?;
        let mut reader = reader(Box::new(export.into_reader()) as Box<dyn Read>, delimiter);
        reader.byte_records().nth(above);
        // A locale that separates fields with commas has a dot as its decimal mark.
        let decimal_comma = Cell::new((delimiter == b',').then_some(false));
        Ok((Self { file, header, reader, decimal_comma }, layout))
    }

    pub fn require(&self, names: &[&'static str]) -> Result<Column, Fatal> {
        self.header.column(names).ok_or_else(|| Fatal(format!("{} has no column {}", self.file, names[0])))
    }

    /// Reads each row of data. An error stops it, and is given the row's line.
    pub fn each(mut self, mut read: impl FnMut(&Row) -> Result<(), String>) -> Result<(), Fatal> {
        let mut record = ByteRecord::new();
        let file = &self.file;
        while self
            .reader
            .read_byte_record(&mut record)
            .map_err(|error| Fatal(format!("cannot read {file}: {error}")))?
        {
            let at =
                |cause: String| Fatal(format!("{file}:{}: {cause}", record.position().map_or(0, csv::Position::line)));
            if record.as_slice().starts_with(b"<<<<<<< ") {
                return Err(at("the file holds the markers of a merge conflict".into()));
            }
            if !self.header.is_data(&record) {
                continue;
            }
            let (cells, columns) = (record.len(), self.header.names.len());
            let named = self.header.names.iter().rposition(|name| !name.is_empty()).unwrap_or(0);
            if record.iter().skip(columns).any(|cell| !cell.trim_ascii().is_empty()) {
                return Err(at(format!("the row has {cells} cells, but the header has {columns}")));
            }
            if cells <= named && record.as_slice().contains(&b'\n') {
                return Err(at("a quote is not closed".into()));
            }
            read(&Row { record: &record, decimal_comma: &self.decimal_comma }).map_err(at)?;
        }
        Ok(())
    }
}

fn reader<R: Read>(input: R, delimiter: u8) -> Reader<R> {
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(input)
}

impl Header {
    fn new(record: ByteRecord) -> Self {
        Self { names: record.iter().map(fold).collect(), record }
    }

    /// The first of `names` that it has.
    pub fn column(&self, names: &[&'static str]) -> Option<Column> {
        names.iter().find_map(|name| {
            let folded = fold(name.as_bytes());
            Some(Column { index: self.names.iter().position(|known| *known == folded)?, name })
        })
    }

    pub fn has(&self, name: &'static str) -> bool {
        self.column(&[name]).is_some()
    }

    /// Whether a row is data, and not a blank row, a note, a total or the header again.
    fn is_data(&self, record: &ByteRecord) -> bool {
        const TOTALS: [&str; 5] = ["total", "totals", "grandtotal", "subtotal", "sum"];
        let mut filled = record.iter().map(<[u8]>::trim_ascii).filter(|cell| !cell.is_empty());
        let (Some(first), others @ 1..) = (filled.next(), filled.count()) else { return false };
        let is_sparse = others + 1 < self.names.len();
        let is_remark = is_sparse && (first.starts_with(b"# ") || TOTALS.contains(&fold(first).as_str()));
        !is_remark && !record.iter().zip(&self.record).skip(1).all(|(cell, name)| cell == name)
    }
}

fn fold(name: &[u8]) -> String {
    name.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(|byte| char::from(byte.to_ascii_lowercase())).collect()
}

impl Row<'_> {
    /// `None` for a missing column, an empty cell or a null.
    pub fn text(&self, column: impl Into<Option<Column>>) -> Option<&str> {
        cell::text(self.record.get(column.into()?.index)?)
    }

    pub fn id(&self, column: impl Into<Option<Column>>) -> Result<Option<String>, String> {
        self.parse(column, cell::id)
    }

    pub fn number(&self, column: impl Into<Option<Column>>) -> Result<Option<Decimal>, String> {
        self.parse(column, |text| cell::number(text, self.decimal_comma))
    }

    /// A count of seconds that should fit in `period`.
    pub fn seconds(&self, column: impl Into<Option<Column>>, period: i64) -> Result<Option<i64>, String> {
        self.parse(column, |text| cell::seconds(text, period, self.decimal_comma))
    }

    pub fn percent(&self, column: impl Into<Option<Column>>) -> Result<Option<Decimal>, String> {
        self.parse(column, cell::percent)
    }

    /// A whole number that is not negative.
    pub fn count(&self, column: impl Into<Option<Column>>) -> Result<Option<u64>, String> {
        let whole = |number: Decimal| number.to_u32().filter(|_| number.is_integer()).map(u64::from);
        self.parse(column, |text| whole(cell::number(text, self.decimal_comma)?).ok_or("is not a whole number"))
    }

    /// In Unix seconds.
    pub fn time(&self, column: impl Into<Option<Column>>) -> Result<Option<i64>, String> {
        self.parse(column, cell::time)
    }

    /// Parses a cell that has a value. An error of `parse` completes the sentence "COLUMN is X, which ...".
    pub fn parse<T>(
        &self,
        column: impl Into<Option<Column>>,
        parse: impl FnOnce(&str) -> Result<T, &'static str>,
    ) -> Result<Option<T>, String> {
        let Some(column) = column.into() else { return Ok(None) };
        let refuse =
            |text: &str, fault| format!("{} is `{}`, which {fault}", column.name, printable(&shorten(text, 40)));
        self.text(column)
            .filter(|text| !cell::is_missing(text))
            .map(|text| parse(text).map_err(|fault| refuse(text, fault)))
            .transpose()
    }
}

impl Column {
    pub fn needed<T>(self, value: Option<T>) -> Result<T, String> {
        value.ok_or_else(|| format!("{} is empty", self.name))
    }
}
