//! Everyday uses of Rust's collections. The new build is compiled with `--cfg=new`.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::hint::black_box;
use std::sync::Mutex;

/// Exports each function of a slice under its own name, with the C calling convention.
macro_rules! export {
    ($($name:ident),*) => {
        mod exports {$(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name(words: *const u32, n: usize) -> u64 {
                // SAFETY: the caller passes an aligned array of `n` elements.
                super::$name(unsafe { std::slice::from_raw_parts(words, n) })
            }
        )*}
    };
}

export!(intern_names, memtable, distinct_words);

fn hash(words: &[u32], seed: u64) -> u64 {
    words.iter().fold(seed, |hash, &word| (hash ^ u64::from(word)).wrapping_mul(0x100_0000_01B3))
}

/// The table is emptied after 5,000 names. The old build keeps its capacity, and the new one
/// drops it and so grows it again.
fn intern_names(words: &[u32]) -> u64 {
    thread_local! {
        static NAMES: RefCell<HashMap<String, usize>> = RefCell::default();
    }
    NAMES.with_borrow_mut(|names| {
        let id = names.len();
        names.insert(format!("name_{id}"), id);
        match names.len() {
            5000 if cfg!(new) => *names = HashMap::new(),
            5000 => names.clear(),
            _ => {}
        }
    });
    hash(words, 0)
}

/// Keys are written out in order after 20,000 calls. The old build keeps them in a tree, and the
/// new one sorts them at the end.
fn memtable(words: &[u32]) -> u64 {
    static KEYS: Mutex<(BTreeSet<u64>, Vec<u64>)> = Mutex::new((BTreeSet::new(), Vec::new()));
    let (tree, list) = &mut *KEYS.lock().unwrap();
    let count = tree.len() + list.len() + 1;
    let key = hash(words, count as u64).rotate_left(32);
    if cfg!(new) {
        list.push(key);
    } else {
        tree.insert(key);
    }
    if count == 20_000 {
        list.sort();
        list.extend(std::mem::take(tree));
        black_box(&mut *list).clear();
    }
    u64::from(words[0])
}

/// The old build collects into a tree, and the new one sorts a copy.
fn distinct_words(words: &[u32]) -> u64 {
    if cfg!(new) {
        let mut sorted = words.to_vec();
        sorted.sort_unstable();
        sorted.dedup();
        hash(&sorted, 0)
    } else {
        let mut tree = BTreeSet::new();
        tree.extend(words);
        hash(&Vec::from_iter(tree), 0)
    }
}
