//! Every loaded text, in one offset space, so that a span needs no file of its own.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use codespan_reporting::files::{Files, SimpleFiles};

use super::text::masked;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub fn to(self, last: Span) -> Self {
        Self::new(self.start, last.end)
    }

    pub fn holds(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    /// The empty span just after this one.
    pub fn after(self) -> Self {
        Self::new(self.end, self.end)
    }
}

impl From<Span> for miette::SourceSpan {
    fn from(span: Span) -> Self {
        (span.start..span.end).into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub(super) usize);

struct Entry {
    start: usize,
    path: Option<PathBuf>,
    /// The UTF-16 units before each stride, so that thousands of reports on one long line stay quick.
    units: OnceLock<Vec<usize>>,
}

const STRIDE: usize = 256;

#[derive(Default)]
pub struct Sources {
    /// The texts as they are shown: safe for a terminal, with every offset unchanged.
    pub(super) files: SimpleFiles<String, String>,
    entries: Vec<Entry>,
    end: usize,
}

impl Sources {
    /// Adds a text and returns the offset of its first byte.
    pub fn add(&mut self, name: &str, path: Option<PathBuf>, text: &str) -> (FileId, usize) {
        let start = self.end;
        // The extra offset keeps a span at the end of one file out of the next.
        self.end += text.len() + 1;
        self.entries.push(Entry {
            start,
            path,
            units: OnceLock::new(),
        });
        (
            FileId(
                self.files
                    .add(masked(name).replace('\n', "?"), masked(text)),
            ),
            start,
        )
    }

    pub fn locate(&self, span: Span) -> (FileId, Range<usize>) {
        let index = self
            .entries
            .partition_point(|entry| entry.start <= span.start);
        let index = index.saturating_sub(1);
        let start = self.entries.get(index).map_or(0, |entry| entry.start);
        (FileId(index), span.start - start..span.end - start)
    }

    pub fn name(&self, file: FileId) -> &str {
        self.files.get(file.0).map_or("", |file| file.name())
    }

    pub fn text(&self, file: FileId) -> &str {
        self.files.source(file.0).unwrap_or("")
    }

    /// The offset of its first byte.
    pub fn start(&self, file: FileId) -> usize {
        self.entries.get(file.0).map_or(0, |entry| entry.start)
    }

    pub fn path(&self, file: FileId) -> Option<&Path> {
        self.entries.get(file.0)?.path.as_deref()
    }

    /// The texts that came from a file, in the order of loading.
    pub fn on_disk(&self) -> impl Iterator<Item = (FileId, &Path)> {
        (0..self.entries.len())
            .map(FileId)
            .filter_map(|file| Some((file, self.path(file)?)))
    }

    /// The line at `offset`: its number from 0, its text, and the byte at which it starts.
    pub(super) fn line(&self, file: FileId, offset: usize) -> (usize, &str, usize) {
        let number = self.files.line_index(file.0, offset).unwrap_or(0);
        let range = self.files.line_range(file.0, number).unwrap_or(0..0);
        let text = self.files.source(file.0).unwrap_or("");
        (number, text.get(range.clone()).unwrap_or(""), range.start)
    }

    /// Both count from 0, and the column in UTF-16 units, as editors and review tools have it.
    pub fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let (file, range) = self.locate(Span::new(offset, offset));
        let (number, _, start) = self.line(file, range.start);
        (
            number,
            self.units_before(file, range.start)
                .saturating_sub(self.units_before(file, start)),
        )
    }

    fn units_before(&self, file: FileId, offset: usize) -> usize {
        let of_byte = |byte: &u8| match byte {
            0x80..0xc0 => 0,
            0xf0.. => 2,
            _ => 1,
        };
        let (text, units) = (self.text(file).as_bytes(), |bytes: &[u8]| {
            bytes.iter().map(of_byte).sum::<usize>()
        });
        let sums = || {
            text.chunks(STRIDE).scan(0, |sum, stride| {
                Some(std::mem::replace(sum, *sum + units(stride)))
            })
        };
        let sums = self
            .entries
            .get(file.0)
            .map(|entry| entry.units.get_or_init(|| sums().collect()));
        let offset = offset.min(text.len());
        let stride = offset.saturating_sub(1) / STRIDE;
        sums.and_then(|sums| sums.get(stride)).unwrap_or(&0) + units(&text[stride * STRIDE..offset])
    }

    /// The reverse. A place past the end of its line or file means that end.
    pub fn offset(&self, file: FileId, line: usize, column: usize) -> usize {
        let (text, mut units) = (self.text(file), 0);
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        let before = text[start..]
            .lines()
            .next()
            .unwrap_or("")
            .chars()
            .take_while(|c| {
                units += c.len_utf16();
                units <= column
            });
        self.start(file) + start + before.map(char::len_utf8).sum::<usize>()
    }

    /// `name:line:column`, as editors and terminals link it.
    pub fn position(&self, span: Span) -> String {
        let (file, range) = self.locate(span);
        match self.files.location(file.0, range.start) {
            Ok(at) => format!(
                "{}:{}:{}",
                self.name(file),
                at.line_number,
                at.column_number
            ),
            Err(_) => self.name(file).to_owned(),
        }
    }
}
