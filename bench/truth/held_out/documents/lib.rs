//! An editor and a search index. The new build is compiled with `--cfg=new`.

#![allow(clippy::useless_conversion, reason = "only one build stores its lines as `String`")]

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::hint::black_box;

fn scramble(word: u32, call: u64) -> usize {
    let bits = (u64::from(word) ^ call).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
}

fn checksum(words: &[u32]) -> u64 {
    words.iter().map(|&word| u64::from(word)).sum()
}

#[cfg(new)]
type Line = std::rc::Rc<str>;
#[cfg(not(new))]
type Line = String;

/// Takes a snapshot every 250 edits. The old build copies the lines, and the new one shares them.
struct Editor {
    lines: Vec<Line>,
    snapshots: VecDeque<Vec<Line>>,
    edits: u64,
}

impl Editor {
    fn new() -> Self {
        let lines = (0..3000).map(|row| format!("let value_{row} = 0;").into()).collect();
        Self { lines, snapshots: VecDeque::new(), edits: 0 }
    }

    fn edit(&mut self, keys: &[u32]) {
        self.edits += 1;
        let bits = scramble(keys[0], self.edits);
        let row = bits % self.lines.len();
        let indent = "    ".repeat(bits >> 16 & 7);
        self.lines[row] = format!("{indent}let value_{row} = {bits};").into();
        if self.edits.is_multiple_of(250) {
            self.snapshots.truncate(15);
            self.snapshots.push_front(self.lines.clone());
        }
    }
}

/// Writes a segment every 1,500 documents. The old build keeps a list for each term, and the new
/// one sorts a log of pairs.
#[derive(Default)]
struct Index {
    postings: HashMap<u32, Vec<u32>>,
    log: Vec<(u32, u32)>,
    segments: VecDeque<Vec<u8>>,
    documents: u64,
}

impl Index {
    const SEGMENT: u64 = 1500;

    fn add(&mut self, words: &[u32]) {
        let document = (self.documents % Self::SEGMENT) as u32;
        self.documents += 1;
        for &word in words {
            // Low terms are common, as in real text.
            let bits = scramble(word, self.documents);
            let term = ((bits & 0x3FFF) >> ((bits >> 16) % 10)) as u32;
            if cfg!(new) {
                self.log.push((term, document));
            } else {
                self.postings.entry(term).or_default().push(document);
            }
        }
        if self.documents.is_multiple_of(Self::SEGMENT) {
            self.write_segment();
        }
    }

    fn write_segment(&mut self) {
        let mut segment = Vec::new();
        if cfg!(new) {
            self.log.sort_unstable();
            for pairs in self.log.chunk_by(|a, b| a.0 == b.0) {
                encode(&mut segment, pairs[0].0, pairs.iter().map(|pair| pair.1));
            }
            self.log.clear();
        } else {
            let mut terms: Vec<_> = self.postings.drain().collect();
            terms.sort_unstable_by_key(|entry| entry.0);
            for (term, documents) in terms {
                encode(&mut segment, term, documents.into_iter());
            }
        }
        self.segments.truncate(7);
        self.segments.push_front(black_box(segment));
    }
}

fn encode(segment: &mut Vec<u8>, term: u32, documents: impl ExactSizeIterator<Item = u32>) {
    push_varint(segment, term);
    push_varint(segment, documents.len() as u32);
    let mut previous = 0;
    for document in documents {
        push_varint(segment, document - previous);
        previous = document;
    }
}

fn push_varint(bytes: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

thread_local! {
    static EDITOR: RefCell<Editor> = RefCell::new(Editor::new());
    static INDEX: RefCell<Index> = RefCell::default();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn undo_history(keys: *const u32, n: usize) -> u64 {
    // SAFETY: the caller passes an aligned array of `n` elements.
    let keys = unsafe { std::slice::from_raw_parts(keys, n) };
    EDITOR.with_borrow_mut(|editor| editor.edit(keys));
    checksum(keys)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn inverted_index(words: *const u32, n: usize) -> u64 {
    // SAFETY: the caller passes an aligned array of `n` elements.
    let words = unsafe { std::slice::from_raw_parts(words, n) };
    INDEX.with_borrow_mut(|index| index.add(words));
    checksum(words)
}
