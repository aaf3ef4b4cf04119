//! The instances of resources, data sources and modules, and their attributes.

use std::rc::Rc;
use std::sync::Arc;

use super::{Evaluator, ROOT, Scope};
use crate::model::{Field, Kind, Lookup, NodeQuery, Reference, parse_number};
use crate::read::provider;
use crate::read::terraform::gap::{CHECK_A_PLAN, Fault, Gap, Outcome};
use crate::read::terraform::module::Module;
use crate::read::terraform::syntax::{Block, Expr};
use crate::read::terraform::value::{Data, Fields, Val};
use crate::source::Span;

const MOST_INSTANCES_OF_A_BLOCK: usize = 10_000;
const STEPS_PER_INSTANCE: usize = 20;
pub const DEEPEST_CALL: usize = 32;

/// The root module, or one instance of a child module.
pub struct Frame<'a> {
    pub module: &'a Module,
    /// The instance of the `module` block that calls it. The root has none.
    pub call: Option<usize>,
}

/// One instance of a `resource`, `data` or `module` block.
#[derive(Clone)]
pub struct Instance<'a> {
    pub block: &'a Block,
    /// The names that its arguments can use, including `each` or `count`.
    pub scope: Scope,
    /// Its address without the type.
    pub key: String,
    /// The `count` or `for_each` of its block or of a calling module, if that is unknown. This instance then stands for
    /// all of them.
    pub uncounted: Option<Val>,
    /// The frame of the module that it calls, if that module can be read.
    pub callee: Option<usize>,
}

impl<'a> Evaluator<'a> {
    /// The instances of a block.
    pub fn instances_of(&mut self, frame: usize, block: &'a Block) -> Vec<usize> {
        let val = self.expand(frame, block);
        let members = val.pairs().map_or_else(|_| vec![val], |pairs| pairs.into_iter().map(|pair| pair.1).collect());
        let instance = |val: Val| match val.data {
            Data::Instance(instance) | Data::Uncounted(instance) => Some(instance),
            _ => None,
        };
        members.into_iter().filter_map(instance).collect()
    }

    /// What a reference to a block gives: one instance, a list of them, or an object of them.
    pub(super) fn expand(&mut self, frame: usize, block: &'a Block) -> Val {
        self.once(frame, block.header, |this| {
            let data = this.repeat(frame, block).unwrap_or_else(|fault| fault.into_gap().into());
            Val::computed(data, block.header)
        })
    }

    fn repeat(&mut self, frame: usize, block: &'a Block) -> Outcome<Data> {
        let scope = Scope::of(frame);
        let (name, repeater, repeated) = match (block.body.value("count"), block.body.value("for_each")) {
            (Some(count), _) => ("count", count, self.repeat_by_count(block, count, &scope)),
            (_, Some(collection)) => ("each", collection, self.repeat_for_each(block, collection, &scope)),
            (None, None) => return self.instantiate(block, scope, "", None).map(Data::Instance),
        };
        repeated.or_else(|fault| {
            let unknown = Val::computed(fault.into_gap(), repeater.span);
            self.instantiate(block, scope.with(name, unknown.clone()), "", Some(unknown)).map(Data::Uncounted)
        })
    }

    fn repeat_by_count(&mut self, block: &'a Block, count: &Expr, scope: &Scope) -> Outcome<Data> {
        let (span, count) = (count.span, self.eval(count, scope)?.index()?);
        if count > MOST_INSTANCES_OF_A_BLOCK {
            return Err(too_many());
        }
        let instance = |index: usize| {
            let count = Val::computed(Fields::from([("index".into(), Val::computed(index, span))]), span);
            let instance = self.instantiate(block, scope.with("count", count), &format!("[{index}]"), None)?;
            Ok(Val::computed(Data::Instance(instance), block.header))
        };
        Ok((0..count).map(instance).collect::<Outcome<Vec<_>>>()?.into())
    }

    fn repeat_for_each(&mut self, block: &'a Block, collection: &Expr, scope: &Scope) -> Outcome<Data> {
        let collection = self.eval(collection, scope)?;
        // Terraform refuses a list that is not empty. It is read as the set that was clearly meant.
        let collection = match collection.data {
            Data::List(_) => collection.replaced(Data::set(collection.items()?)?),
            _ => collection,
        };
        let pairs = collection.pairs()?;
        if pairs.len() > MOST_INSTANCES_OF_A_BLOCK {
            return Err(too_many());
        }
        let instance = |(key, value): (Val, Val)| {
            let name = key.text()?;
            let index = format!("[{}]", serde_json::Value::from(&*name));
            let instance = self.instantiate(block, scope.with_pair("each", key, value), &index, None)?;
            Ok((name, Val::computed(Data::Instance(instance), block.header)))
        };
        Ok(pairs.into_iter().map(instance).collect::<Outcome<Fields>>()?.into())
    }

    fn instantiate(&mut self, block: &'a Block, scope: Scope, index: &str, uncounted: Option<Val>) -> Outcome<usize> {
        let frame = scope.frame.ok_or(Fault::Error)?;
        // A single resource of the root module is free, since the size of the text bounds their number.
        if block.kind == "module" || !index.is_empty() || frame != ROOT {
            self.spend(STEPS_PER_INSTANCE, block.header)?;
        }
        let caller = self.frames[frame].call.map(|call| &self.instances[call]);
        let prefix = caller.map(|caller| format!("{}.", caller.key)).unwrap_or_default();
        let uncounted = uncounted.or_else(|| caller?.uncounted.clone());
        let (key, callee) = match block.kind.as_str() {
            "module" => (format!("{prefix}module.{}{index}", block.label(0)), self.enter(frame, block)),
            _ => (format!("{prefix}{}{index}", block.label(1)), None),
        };
        self.instances.push(Instance { block, scope, key, uncounted, callee });
        Ok(self.instances.len() - 1)
    }

    /// Makes the frame of the module that the next instance calls, unless it is remote, missing or its own caller.
    fn enter(&mut self, frame: usize, call: &Block) -> Option<usize> {
        let module = self.library.get(&self.frames[frame].module.callee(call)?)?;
        let caller_of = |frame: &usize| self.instances[self.frames[*frame].call?].scope.frame;
        let callers: Vec<usize> = std::iter::successors(Some(frame), caller_of).collect();
        if callers.len() > DEEPEST_CALL
            || callers.iter().any(|caller| std::ptr::eq(self.frames[*caller].module, module))
        {
            return None;
        }
        self.frames.push(Frame { module, call: Some(self.instances.len()) });
        Some(self.frames.len() - 1)
    }

    pub(super) fn instance_attribute(&mut self, instance: usize, name: &str, span: Span) -> Outcome<Val> {
        let Instance { block, callee, ref key, .. } = self.instances[instance];
        match (block.kind.as_str(), provider::kind_of(block.label(0))) {
            ("module", _) => self.output(callee.ok_or_else(Fault::unsupported)?, name),
            ("data", _) => Err(Fault::Unknown(self.data_attribute(instance, name))),
            (_, Some(kind)) if provider::is_own_id(kind, name) => {
                Ok(Val::computed(Data::Id(Arc::new(Reference { kind, key: key.clone() })), span))
            }
            // The provider may compute what is not written.
            _ => self
                .argument(instance, name)
                .filter(|val| !val.is_null())
                .ok_or_else(|| Fault::Unknown(Gap::after_apply())),
        }
    }

    /// The value of an argument that is written in an instance's block.
    pub fn argument(&mut self, instance: usize, name: &str) -> Option<Val> {
        let attribute = self.instances[instance].block.body.attribute(name)?;
        let scope = self.instances[instance].scope.clone();
        Some(self.once(instance, attribute.name_span, |this| this.value(&attribute.value, &scope)))
    }

    fn data_attribute(&mut self, instance: usize, name: &str) -> Rc<Gap> {
        let source = self.instances[instance].block.label(0);
        let kind = Kind::find(|row| row.provider.lookup.is_some_and(|(known, _)| known == source));
        let lookup = kind.filter(|kind| provider::is_own_id(*kind, name)).and_then(|kind| {
            let name = self.argument(instance, kind.row().provider.lookup?.1)?.text().ok()?.to_string();
            Some(Lookup { kind, name, shown_as_reference: kind == Kind::Policy })
        });
        let filter = |name: &str| match self.argument(instance, name).filter(|val| !val.is_null()) {
            Some(val) => Field::Known(val).and_then(|val| parse_number(&val.text().ok()?)),
            None => Field::Absent,
        };
        let node_query = (source == "databricks_node_type" && name == "id").then(|| NodeQuery::read(filter)).flatten();
        Rc::new(Gap { hint: Some(CHECK_A_PLAN.into()), lookup, node_query, ..Gap::default() })
    }

    fn output(&mut self, frame: usize, name: &str) -> Outcome<Val> {
        let module = self.frames[frame].module;
        // It may be in a file that does not parse.
        let missing = || if module.errors.is_empty() { Fault::Error } else { Fault::Unknown(Gap::in_error()) };
        let output = module.block("output", &[name]).ok_or_else(missing)?;
        let expr = output.body.value("value").ok_or(Fault::Error)?;
        Ok(self.once(frame, output.header, |this| {
            let val = this.value(expr, &Scope::of(frame));
            let is_sensitive = output.body.flag("sensitive") == Some(true);
            if is_sensitive { this.conceal(val, Val::computed(Gap::sensitive(), output.header)) } else { val }
        }))
    }

    /// Turns an instance of a module into the object of all its outputs. Any other value stays as it is.
    pub fn module_as_object(&mut self, val: Val) -> Val {
        let Data::Instance(instance) = val.data else { return val };
        let Some(frame) = self.instances[instance].callee else { return val };
        let names = self.frames[frame].module.blocks_of("output").map(|output| output.label(0));
        val.replaced(names.filter_map(|name| Some((name.into(), self.output(frame, name).ok()?))).collect::<Fields>())
    }
}

fn too_many() -> Fault {
    Fault::Unknown(Gap::hinting(&format!("it has more than {MOST_INSTANCES_OF_A_BLOCK} instances; {CHECK_A_PLAN}")))
}
