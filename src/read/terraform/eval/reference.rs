//! Names, and the attributes, indexes and splats that follow them.

use super::{Evaluator, Limit, ROOT, Scope};
use crate::read::terraform::gap::{Fault, Gap, Outcome};
use crate::read::terraform::syntax::{Expr, Form, Step};
use crate::read::terraform::value::{Data, Val};
use crate::source::{Span, paths};

/// The most attributes and indexes in one reference. A splat applies those after it by recursion, so they need a bound.
const MOST_STEPS: usize = 64;

impl Evaluator<'_> {
    pub(super) fn traversal(&mut self, start: &Expr, steps: &[Step], scope: &Scope, span: Span) -> Outcome<Val> {
        if steps.len() > MOST_STEPS {
            return Err(self.give_up(Limit::Depth, span));
        }
        let (val, rest) = match &start.form {
            Form::Name(name) => match scope.get(name) {
                // A finding need not show that a value passed through a loop's variable.
                Some(val) if steps.is_empty() && scope.frame.is_some() => return Ok(val.clone()),
                Some(val) => (val.clone(), steps),
                None => self.named(name, steps, scope, span)?,
            },
            _ => (self.eval(start, scope)?, steps),
        };
        Ok(self.follow(val, rest, scope, span)?.through(span))
    }

    /// What a reference such as `var.x` or `data.t.n` names, and the steps that are left after it.
    ///
    /// A name that is not declared is not an error that `try` could catch.
    fn named<'s>(&mut self, first: &str, steps: &'s [Step], scope: &Scope, span: Span) -> Outcome<(Val, &'s [Step])> {
        let undeclared = || Fault::Unknown(Gap::hinting("it is not declared in this module"));
        let name_at = |index: usize| match steps.get(index) {
            Some(Step::Attribute(name)) => Ok(name.as_str()),
            Some(Step::Index(Expr { form: Form::Text(name), .. })) => Ok(&**name),
            _ => Err(undeclared()),
        };
        let frame = scope.frame.ok_or_else(undeclared)?;
        let (module, name) = (self.frames[frame].module, name_at(0)?);
        let val = match first {
            "var" => self.variable(frame, module.block("variable", &[name]).ok_or_else(undeclared)?),
            "local" => {
                let local = module.locals.get(name).ok_or_else(undeclared)?;
                self.once(frame, local.name_span, |this| this.value(&local.value, &Scope::of(frame)))
            }
            "path" => Val::computed(self.path(frame, name).ok_or_else(undeclared)?, span),
            "terraform" | "ephemeral" => return Err(Fault::unsupported()),
            "module" => self.expand(frame, module.block("module", &[name]).ok_or_else(undeclared)?),
            "data" | "resource" => {
                let block = module.block(first, &[name, name_at(1)?]).ok_or_else(undeclared)?;
                return Ok((self.expand(frame, block), &steps[2..]));
            }
            _ => self.expand(frame, module.block("resource", &[first, name]).ok_or_else(undeclared)?),
        };
        Ok((val, &steps[1..]))
    }

    fn path(&self, frame: usize, name: &str) -> Option<String> {
        let root = &self.frames[ROOT].module.folder;
        match name {
            "module" => Some(paths::relative(root, &self.frames[frame].module.folder)),
            "root" => Some(".".to_owned()),
            "cwd" => Some(root.to_string_lossy().into_owned()),
            _ => None,
        }
    }

    fn follow(&mut self, mut val: Val, mut steps: &[Step], scope: &Scope, span: Span) -> Outcome<Val> {
        while let [step, rest @ ..] = steps {
            steps = rest;
            val = match step {
                Step::Attribute(name) => self.attribute(&val, name, span)?,
                Step::Index(index) => {
                    let key = self.eval(index, scope)?;
                    self.index(&val, &key, span)?
                }
                Step::Splat => return self.splat(val, rest, scope, span),
                Step::AttributeSplat => {
                    // `a.*.b.0` is the first of each `b`, while `a.*.b[0]` is the first `b`.
                    let is_taken = |step: &&Step| match step {
                        Step::Index(index) => index.span == span,
                        other => matches!(other, Step::Attribute(_)),
                    };
                    let (taken, after) = rest.split_at(rest.iter().take_while(is_taken).count());
                    steps = after;
                    self.splat(val, taken, scope, span)?
                }
            };
        }
        Ok(val)
    }

    fn splat(&mut self, val: Val, steps: &[Step], scope: &Scope, span: Span) -> Outcome<Val> {
        let items = match &val.data {
            Data::Null => Vec::new(),
            Data::List(_) | Data::Set(_) => val.items()?,
            Data::Unknown(_) | Data::Uncounted(_) if !val.is_id() => return Err(val.type_fault()),
            _ => vec![val],
        };
        self.spend(items.len(), span)?;
        let follow = |item| match self.follow(item, steps, scope, span) {
            Err(Fault::Unknown(gap)) => Ok(Val::computed(gap, span)),
            other => other,
        };
        Ok(Val::computed(items.into_iter().map(follow).collect::<Outcome<Vec<_>>>()?, span))
    }

    pub fn attribute(&mut self, val: &Val, name: &str, span: Span) -> Outcome<Val> {
        match &val.data {
            Data::Object(object) => object.members.get(name).map(|found| val.member(found)).ok_or(Fault::Error),
            Data::Instance(instance) => self.instance_attribute(*instance, name, span),
            // The one instance that was read stands for any index. Inside `try` the result is unknown, since the
            // index may not exist.
            Data::Uncounted(instance) if !self.catching => Ok(val.replaced(Data::Instance(*instance))),
            _ => Err(val.type_fault()),
        }
    }

    fn index(&mut self, val: &Val, key: &Val, span: Span) -> Outcome<Val> {
        match &val.data {
            Data::List(list) => list.members.get(key.index()?).map(|item| val.member(item)).ok_or(Fault::Error),
            Data::Object(_) | Data::Instance(_) => self.attribute(val, &key.text()?, span),
            _ => self.attribute(val, "", span),
        }
    }
}
