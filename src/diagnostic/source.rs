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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub(super) usize);

/// Both count from 0, and the column in UTF-16 units, as editors and review tools have it.
#[derive(Clone, Copy)]
pub struct LineAndColumn {
    pub line: usize,
    pub column: usize,
}

struct Entry {
    start: usize,
    path: Option<PathBuf>,
    /// The UTF-16 units before each chunk of the text, so that thousands of reports on one long
    /// line stay quick.
    units_before_chunk: OnceLock<Vec<usize>>,
}

const CHUNK_BYTES: usize = 256;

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
            units_before_chunk: OnceLock::new(),
        });
        let index = self
            .files
            .add(masked(name).replace('\n', "?"), masked(text));
        (FileId(index), start)
    }

    pub fn file_of(&self, span: Span) -> FileId {
        self.locate(span).0
    }

    /// The file that holds the span, and its bytes in that file.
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

    /// The number from 0 of the line that holds the file's byte `at`, and the bytes of that line.
    pub(super) fn line(&self, file: FileId, at: usize) -> (usize, Range<usize>) {
        let number = self.files.line_index(file.0, at).unwrap_or(0);
        let bytes = self.files.line_range(file.0, number).unwrap_or(0..0);
        (number, bytes)
    }

    pub fn line_and_column(&self, offset: usize) -> LineAndColumn {
        let (file, at) = self.locate(Span::new(offset, offset));
        let (line, bytes) = self.line(file, at.start);
        let line_start = self.units_before(file, bytes.start);
        let column = self.units_before(file, at.start).saturating_sub(line_start);
        LineAndColumn { line, column }
    }

    /// The UTF-16 units before the file's byte `at`.
    fn units_before(&self, file: FileId, at: usize) -> usize {
        let Some(entry) = self.entries.get(file.0) else {
            return 0;
        };
        let text = self.text(file).as_bytes();
        let sums = entry
            .units_before_chunk
            .get_or_init(|| units_before_each_chunk(text));
        let at = at.min(text.len());
        let chunk = at.saturating_sub(1) / CHUNK_BYTES;
        sums.get(chunk).unwrap_or(&0) + utf16_units(&text[chunk * CHUNK_BYTES..at])
    }

    /// The reverse of `line_and_column`. A place past the end of its line or file means that end.
    pub fn offset(&self, file: FileId, line: usize, column: usize) -> usize {
        let text = self.text(file);
        let mut at: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        let mut units = 0;
        for c in text[at..].lines().next().unwrap_or("").chars() {
            units += c.len_utf16();
            if units > column {
                break;
            }
            at += c.len_utf8();
        }
        self.start(file) + at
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

fn units_before_each_chunk(text: &[u8]) -> Vec<usize> {
    let mut sums = Vec::with_capacity(text.len().div_ceil(CHUNK_BYTES));
    let mut sum = 0;
    for chunk in text.chunks(CHUNK_BYTES) {
        sums.push(sum);
        sum += utf16_units(chunk);
    }
    sums
}

/// Counts each character at its first byte, so that a chunk may end in the middle of one.
fn utf16_units(utf8: &[u8]) -> usize {
    utf8.iter()
        .map(|byte| match byte {
            0x80..0xc0 => 0,
            0xf0.. => 2,
            _ => 1,
        })
        .sum()
}
