//! Running statements.

use std::mem;

use ruff_python_ast::{self as ast, Expr, Pattern, Singleton, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::heap::{Id, Object};
use super::{Data, Flow, List, Machine, Value};
use crate::read::python::library;
use crate::source::Span;

impl<'a> Machine<'a> {
    pub(super) fn block(&mut self, statements: &'a [Stmt]) -> Flow {
        for statement in statements {
            match self.step(self.span(statement), |machine| machine.statement(statement)) {
                Some(Flow::Next) => {}
                Some(Flow::Left) => return Flow::Left,
                None => break,
            }
        }
        Flow::Next
    }

    fn statement(&mut self, statement: &'a Stmt) -> Flow {
        match statement {
            Stmt::If(branch) => {
                return self.branch(branch, Some(&branch.test), &branch.body, &branch.elif_else_clauses);
            }
            Stmt::Match(choice) => {
                let subject = self.evaluate(&choice.subject);
                return self.cases(&subject, &choice.cases);
            }
            Stmt::For(repeat) => return self.for_loop(repeat),
            Stmt::While(repeat) => return self.while_loop(repeat),
            Stmt::With(with) => return self.with(&with.items, &with.body),
            Stmt::Try(attempt) => return self.attempt(attempt),
            Stmt::Return(_) | Stmt::Raise(_) | Stmt::Break(_) | Stmt::Continue(_) => return self.leave(statement),
            Stmt::Expr(expression) => {
                self.frame.unused_result = Some(self.span(&*expression.value));
                self.evaluate(&expression.value);
            }
            Stmt::Assign(assign) => {
                let value = self.evaluate(&assign.value);
                for target in &assign.targets {
                    self.assign(target, value.clone());
                }
            }
            Stmt::AnnAssign(ast::StmtAnnAssign { target, value: Some(value), .. }) => {
                let value = self.evaluate(value);
                self.assign(target, value);
            }
            Stmt::AugAssign(assign) => {
                let (current, operand) = (self.evaluate(&assign.target), self.evaluate(&assign.value));
                let value = self.in_place(assign.op, current, &operand, self.span(assign));
                self.assign(&assign.target, value);
            }
            Stmt::Delete(delete) => delete.targets.iter().for_each(|target| self.delete(target)),
            Stmt::FunctionDef(definition) => self.define_function(definition),
            Stmt::ClassDef(definition) => self.define_class(definition),
            Stmt::Import(import) => self.import(import),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Global(global) => {
                let scope = self.modules[self.frame.module].scope;
                self.frame.outer_names.extend(global.names.iter().map(|name| (name.as_str(), scope)));
            }
            Stmt::Nonlocal(nonlocal) => {
                for name in &nonlocal.names {
                    let holder = self.scope_holding(name).map(|scope| (name.as_str(), scope));
                    self.frame.outer_names.extend(holder);
                }
            }
            Stmt::AnnAssign(_) | Stmt::TypeAlias(_) | Stmt::Assert(_) | Stmt::Pass(_) | Stmt::IpyEscapeCommand(_) => {}
        }
        Flow::Next
    }

    fn leave(&mut self, statement: &'a Stmt) -> Flow {
        let value = match statement {
            Stmt::Return(ast::StmtReturn { value: Some(value), .. }) => self.evaluate(value),
            _ => Value::computed(Data::None, self.span(statement)),
        };
        let (heap, exits) = (mem::take(&mut self.heap), &mut self.frame.exits);
        match statement {
            Stmt::Return(_) => exits.returns.push((heap, value)),
            Stmt::Break(_) => exits.breaks.push(heap),
            Stmt::Continue(_) => exits.continues.push(heap),
            _ => exits.raises.push(heap),
        }
        Flow::Left
    }

    fn branch(
        &mut self,
        clause: &impl Ranged,
        test: Option<&'a Expr>,
        body: &'a [Stmt],
        rest: &'a [ast::ElifElseClause],
    ) -> Flow {
        let Some(test) = test else { return self.block(body) };
        let cause = self.span(&TextRange::new(clause.start(), test.end()));
        let otherwise = |machine: &mut Self| {
            let Some((next, rest)) = rest.split_first() else { return Flow::Next };
            machine
                .step(cause, |machine| machine.branch(next, next.test.as_ref(), &next.body, rest))
                .unwrap_or(Flow::Next)
        };
        match self.test(test) {
            // A guard that fires on a placeholder, such as an empty token, must not hide the code after it.
            Some(true) if body.last().is_some_and(Stmt::is_raise_stmt) => Flow::Next,
            Some(true) => self.block(body),
            Some(false) => otherwise(self),
            None => self.either(cause, |machine| machine.block(body), otherwise),
        }
    }

    fn cases(&mut self, subject: &Value<'a>, cases: &'a [ast::MatchCase]) -> Flow {
        let Some((case, rest)) = cases.split_first() else { return Flow::Next };
        let cause = self.span(&TextRange::new(case.start(), case.pattern.end()));
        let matched = match (self.matches(subject, &case.pattern), &case.guard) {
            (Some(true), Some(guard)) => self.test(guard),
            (matched, _) => matched,
        };
        let otherwise =
            |machine: &mut Self| machine.step(cause, |machine| machine.cases(subject, rest)).unwrap_or(Flow::Next);
        match matched {
            Some(true) => self.block(&case.body),
            Some(false) => otherwise(self),
            None => self.either(cause, |machine| machine.block(&case.body), otherwise),
        }
    }

    fn matches(&mut self, subject: &Value<'a>, pattern: &'a Pattern) -> Option<bool> {
        let expected = match pattern {
            Pattern::MatchValue(literal) => self.evaluate(&literal.value),
            Pattern::MatchSingleton(single) => {
                let data = if single.value == Singleton::None {
                    Data::None
                } else {
                    Data::Bool(single.value == Singleton::True)
                };
                Value::computed(data, self.span(single))
            }
            Pattern::MatchAs(capture) => {
                if let Some(name) = &capture.name {
                    self.bind(name, subject.clone());
                }
                return capture.pattern.as_ref().map_or(Some(true), |inner| self.matches(subject, inner));
            }
            Pattern::MatchOr(any) => {
                return super::operator::any(any.patterns.iter().map(|pattern| self.matches(subject, pattern)));
            }
            _ => return None,
        };
        self.equals(subject, &expected)
    }

    fn for_loop(&mut self, repeat: &'a ast::StmtFor) -> Flow {
        let cause = self.span(&TextRange::new(repeat.start(), repeat.iter.end()));
        let collection = self.evaluate(&repeat.iter);
        self.looping(cause, &repeat.orelse, |machine| {
            machine.each(&collection, cause, &mut |machine, item| {
                machine.assign(&repeat.target, item);
                machine.turn(&repeat.body, cause)
            })
        })
    }

    fn while_loop(&mut self, repeat: &'a ast::StmtWhile) -> Flow {
        let cause = self.span(&TextRange::new(repeat.start(), repeat.test.end()));
        if self.test(&repeat.test) == Some(false) {
            return self.block(&repeat.orelse);
        }
        self.looping(cause, &repeat.orelse, |machine| {
            machine.repeatedly(cause, |machine| machine.turn(&repeat.body, cause))
        })
    }

    /// Runs `body` for each item that is known, and once more with an unknown one if there may be others.
    pub(super) fn each(
        &mut self,
        collection: &Value<'a>,
        cause: Span,
        body: &mut dyn FnMut(&mut Self, Value<'a>) -> Flow,
    ) -> Flow {
        let List { items, open } = self.iterate(collection);
        for item in items {
            match self.step(cause, |machine| body(machine, item)) {
                Some(Flow::Next) => {}
                Some(Flow::Left) => return Flow::Left,
                None => return Flow::Next,
            }
        }
        if !open {
            return Flow::Next;
        }
        self.repeatedly(cause, |machine| body(machine, Value::unknown_from(cause, [collection])))
    }

    fn looping(&mut self, cause: Span, orelse: &'a [Stmt], turns: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer = mem::take(&mut self.frame.exits.breaks);
        let flow = turns(self);
        let breaks = mem::replace(&mut self.frame.exits.breaks, outer);
        let flow = if flow == Flow::Next { self.block(orelse) } else { flow };
        self.rejoin(flow, breaks, cause)
    }

    fn turn(&mut self, body: &'a [Stmt], cause: Span) -> Flow {
        let outer = mem::take(&mut self.frame.exits.continues);
        let flow = self.block(body);
        let continues = mem::replace(&mut self.frame.exits.continues, outer);
        self.rejoin(flow, continues, cause)
    }

    fn with(&mut self, items: &'a [ast::WithItem], body: &'a [Stmt]) -> Flow {
        let mut entered = Vec::new();
        for item in items {
            let manager = self.evaluate(&item.context_expr);
            library::enter(self, &manager);
            if let Some(target) = &item.optional_vars {
                self.assign(target, manager.clone());
            }
            entered.push(manager);
        }
        let flow = self.block(body);
        entered.iter().rev().for_each(|manager| library::exit(self, manager));
        flow
    }

    /// Runs a `try` statement, whose body is taken to succeed. Its handlers are still read, since scripts often create
    /// a resource when getting it fails.
    fn attempt(&mut self, attempt: &'a ast::StmtTry) -> Flow {
        let other_exits = |machine: &Self| {
            let exits = &machine.frame.exits;
            exits.returns.len() + exits.breaks.len() + exits.continues.len()
        };
        let (before, exits_before) = (self.snapshot(), other_exits(self));
        let mut flow = self.block(&attempt.body);
        let mut handlers = attempt.handlers.iter().map(|ast::ExceptHandler::ExceptHandler(handler)| &handler.body);
        if flow == Flow::Left {
            self.heap = before;
        }
        let only_raised = flow == Flow::Left && other_exits(self) == exits_before;
        if only_raised && let Some(handler) = handlers.next() {
            flow = self.block(handler);
        } else {
            for handler in handlers {
                self.without_effects(|machine| machine.block(handler));
            }
            if flow == Flow::Next {
                flow = self.block(&attempt.orelse);
            }
        }
        if flow == Flow::Next { self.block(&attempt.finalbody) } else { flow }
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Value<'a>) {
        match target {
            Expr::Name(name) => self.bind(&name.id, value),
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                self.unpack(elts, &value)
            }
            Expr::Attribute(attribute) => {
                let owner = self.evaluate(&attribute.value);
                self.set_attribute(&owner, &attribute.attr, self.span(&attribute.attr), value);
            }
            Expr::Subscript(subscript) => {
                let (owner, key) = (self.evaluate(&subscript.value), self.evaluate(&subscript.slice));
                self.set_in_namespace(&subscript.value, &key, &value);
                self.set_item(&owner, key, value);
            }
            _ => {}
        }
    }

    fn unpack(&mut self, targets: &'a [Expr], value: &Value<'a>) {
        let List { mut items, open } = self.iterate(value);
        let star = targets.iter().position(Expr::is_starred_expr);
        if let Some(star) = star.filter(|_| !open && items.len() + 1 >= targets.len()) {
            let rest = items.drain(star..star + items.len() + 1 - targets.len()).collect();
            items.insert(star, self.new_list(List::of(rest), value.span()));
        }
        let fits = !open && items.len() == targets.len();
        for (position, target) in targets.iter().enumerate() {
            let item = if fits { items[position].clone() } else { Value::unknown_from(self.span(target), [value]) };
            self.assign(target.as_starred_expr().map_or(target, |starred| &starred.value), item);
        }
    }

    fn delete(&mut self, target: &'a Expr) {
        match target {
            Expr::Subscript(subscript) => {
                let (owner, key) = (self.evaluate(&subscript.value), self.evaluate(&subscript.slice));
                self.remove_item(&owner, &key);
            }
            Expr::Name(name) => {
                if let Some(Object::Scope(scope)) = self.object_mut(self.frame.scope) {
                    scope.names.shift_remove(name.id.as_str());
                }
            }
            _ => self.assign(target, Value::computed(Data::None, self.span(target))),
        }
    }

    pub(super) fn bind(&mut self, name: &'a str, value: Value<'a>) {
        let outer = self.frame.outer_names.iter().find(|(outer, _)| *outer == name);
        self.set_name(outer.map_or(self.frame.scope, |(_, scope)| *scope), name, value);
    }

    /// The nearest scope that has this name.
    pub(super) fn scope_holding(&self, name: &str) -> Option<Id> {
        std::iter::successors(Some(self.frame.scope), |scope| self.heap.scope(*scope)?.parent)
            .find(|scope| self.heap.name(*scope, name).is_some())
    }
}
