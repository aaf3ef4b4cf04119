//! Everything that a program can change. A copy is cheap, so each side of an unknown condition gets its own.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::value::{Data, Dict, List, Value};

const PAGE_SIZE: usize = 64;

/// The identity of an object. No two objects of a run share one, even on different paths.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id(pub(super) usize);

#[derive(Clone)]
pub enum Object<'a> {
    List(List<'a>),
    Dict(Dict<'a>),
    Scope(Scope<'a>),
}

/// The names of a module, call, class or instance.
#[derive(Clone, Default)]
pub struct Scope<'a> {
    pub names: IndexMap<&'a str, Value<'a>, FxBuildHasher>,
    pub parent: Option<Id>,
    /// For an instance or a class: the scopes of the classes that supply the attributes it does not set itself.
    pub classes: Vec<Id>,
}

type Page<'a> = [Option<Rc<Object<'a>>>; PAGE_SIZE];

/// The objects of one path through a program. Copies share their pages and objects until one is written to.
#[derive(Clone, Default)]
pub struct Heap<'a> {
    pages: Vec<Rc<Page<'a>>>,
}

impl<'a> Heap<'a> {
    pub fn get(&self, id: Id) -> Option<&Object<'a>> {
        self.shared(id).map(|object| &**object)
    }

    pub fn put(&mut self, id: Id, object: Object<'a>) {
        *self.slot(id) = Some(Rc::new(object));
    }

    /// The object to change, and how many items had to be copied for that.
    pub fn get_mut(&mut self, id: Id) -> Option<(&mut Object<'a>, usize)> {
        let object = self.slot(id).as_mut()?;
        let copied = if Rc::strong_count(object) > 1 { object.size() } else { 0 };
        Some((Rc::make_mut(object), copied))
    }

    pub fn list(&self, value: &Value<'a>) -> Option<&List<'a>> {
        let Data::List(id) = value.data else { return None };
        if let Object::List(list) = self.get(id)? { Some(list) } else { None }
    }

    pub fn dict(&self, value: &Value<'a>) -> Option<&Dict<'a>> {
        let Data::Dict(id) = value.data else { return None };
        if let Object::Dict(dict) = self.get(id)? { Some(dict) } else { None }
    }

    pub fn scope(&self, id: Id) -> Option<&Scope<'a>> {
        if let Object::Scope(scope) = self.get(id)? { Some(scope) } else { None }
    }

    /// A name of one scope, not of those around it.
    pub fn name(&self, scope: Id, name: &str) -> Option<&Value<'a>> {
        self.scope(scope)?.names.get(name)
    }

    /// The attribute of this name that an instance or a class gets from its classes.
    pub fn inherited(&self, scope: &Scope<'a>, name: &str) -> Option<&Value<'a>> {
        scope.classes.iter().find_map(|class| self.name(*class, name))
    }

    /// The number of pages, which measures what it costs to copy or compare the heap.
    pub fn pages(&self) -> usize {
        self.pages.len()
    }

    /// Takes in the objects that only `other` has, and gives the ids of those that the two hold differently.
    pub fn adopt(&mut self, other: &Self) -> Vec<Id> {
        let mut differing = Vec::new();
        for (number, page) in other.pages.iter().enumerate() {
            match self.pages.get(number) {
                Some(ours) if Rc::ptr_eq(ours, page) => continue,
                Some(_) => {}
                None => {
                    self.pages.push(page.clone());
                    continue;
                }
            }
            for (offset, theirs) in page.iter().enumerate() {
                let id = Id(number * PAGE_SIZE + offset);
                match (self.shared(id), theirs) {
                    (None, Some(_)) => self.slot(id).clone_from(theirs),
                    (Some(ours), Some(theirs)) if !Rc::ptr_eq(ours, theirs) => differing.push(id),
                    _ => {}
                }
            }
        }
        differing
    }

    fn shared(&self, id: Id) -> Option<&Rc<Object<'a>>> {
        self.pages.get(id.0 / PAGE_SIZE)?[id.0 % PAGE_SIZE].as_ref()
    }

    fn slot(&mut self, id: Id) -> &mut Option<Rc<Object<'a>>> {
        while self.pages.len() <= id.0 / PAGE_SIZE {
            self.pages.push(Rc::new([const { None }; PAGE_SIZE]));
        }
        &mut Rc::make_mut(&mut self.pages[id.0 / PAGE_SIZE])[id.0 % PAGE_SIZE]
    }
}

impl Object<'_> {
    pub fn size(&self) -> usize {
        match self {
            Self::List(list) => list.items.len(),
            Self::Dict(dict) => dict.entries.len(),
            Self::Scope(scope) => scope.names.len(),
        }
    }
}
