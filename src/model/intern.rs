//! One copy of each key and of each common short text. Specs repeat the same few words many thousand times.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use elsa::sync::LockFreeFrozenVec;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Text;

/// Each thread remembers this many, by hash, so that it seldom takes the lock or allocates.
const RECENT: usize = 1024;
const LONGEST_SHARED: usize = 64;
const TAG_BITS: u32 = 5;

/// Keys are kept until the process ends, each once, so that maps copy and drop them for nothing.
static KEYS: LockFreeFrozenVec<&'static str> = LockFreeFrozenVec::new();

/// A position in [`KEYS`], above a few bits of the text, which tell most keys apart without a look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key(u32);

impl Key {
    pub fn new(text: &str) -> Self {
        static KNOWN: LazyLock<Mutex<FxHashMap<&'static str, Key>>> = LazyLock::new(Mutex::default);
        thread_local!(static SEEN: [Cell<Option<Key>>; RECENT] = const { [const { Cell::new(None) }; RECENT] });
        let look_up = || {
            let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
            known.get(text).copied().unwrap_or_else(|| {
                let kept: &'static str = Box::leak(text.into());
                *known.entry(kept).or_insert(Self((KEYS.push(kept) as u32) << TAG_BITS | tag(text)))
            })
        };
        SEEN.with(|seen| {
            let seen = &seen[slot(text)];
            let key = seen.get().filter(|key| key.is(text)).unwrap_or_else(look_up);
            seen.set(Some(key));
            key
        })
    }

    #[inline]
    pub fn as_str(self) -> &'static str {
        KEYS.get((self.0 >> TAG_BITS) as usize).unwrap_or_default()
    }

    #[inline]
    pub fn is(self, text: &str) -> bool {
        self.0 % (1 << TAG_BITS) == tag(text) && self.as_str() == text
    }
}

impl std::fmt::Debug for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.as_str().fmt(f)
    }
}

#[inline]
fn tag(text: &str) -> u32 {
    (text.len() as u32 + 5 * u32::from(text.bytes().next().unwrap_or_default())) % (1 << TAG_BITS)
}

pub(super) fn text(text: &str) -> Text {
    thread_local!(static SEEN: RefCell<Vec<Option<Text>>> = RefCell::new(vec![None; RECENT]));
    if text.len() > LONGEST_SHARED {
        return Arc::<str>::from(text).into();
    }
    SEEN.with_borrow_mut(|seen| match &mut seen[slot(text)] {
        Some(same) if **same == *text => same.clone(),
        other => other.insert(Arc::<str>::from(text).into()).clone(),
    })
}

fn slot(text: &str) -> usize {
    FxBuildHasher.hash_one(text) as usize % RECENT
}
