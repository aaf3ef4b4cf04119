//! Remembering the answers of pure functions that a project asks the same thing again and again.

use std::cell::RefCell;
use std::hash::Hash;
use std::thread::LocalKey;

use rustc_hash::FxHashMap;

/// The answers that one thread has worked out. It is declared with `thread_local!`, so threads never wait for it.
pub struct Memo<K, V> {
    answers: RefCell<FxHashMap<K, V>>,
    capacity: usize,
}

impl<K, V> Memo<K, V> {
    /// A memo that starts afresh once it holds `capacity` answers, so that a server does not grow for ever.
    pub fn new(capacity: usize) -> Self {
        Self { answers: RefCell::default(), capacity }
    }
}

/// The answer for `key`, from the memo or else from `compute`, which must depend on nothing but the key.
pub fn remember<K, Q, V>(memo: &'static LocalKey<Memo<K, V>>, key: &Q, compute: impl FnOnce() -> V) -> V
where
    K: Hash + Eq + std::borrow::Borrow<Q>,
    Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
    V: Clone,
{
    memo.with(|Memo { answers, capacity }| {
        if let Some(answer) = answers.borrow().get(key) {
            return answer.clone();
        }
        let answer = compute();
        let mut answers = answers.borrow_mut();
        if answers.len() >= *capacity {
            answers.clear();
        }
        answers.insert(key.to_owned(), answer.clone());
        answer
    })
}
