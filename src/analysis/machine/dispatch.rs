//! Works out what `f(…)` is, which procedure it reaches, and whether to follow it there.

use std::rc::Rc;

use super::call::{Actual, Call, match_arguments};
use super::memory::Storage;
use super::value::{Class, Place, Term, Ty, Value};
use super::{Machine, Start, library};
use crate::analysis::link::{Entity, Home, Routine};
use crate::analysis::symbolic::Test;
use crate::ir::{
    Argument, Binding, Expr, ExprKind, Name, NumberClass, Owner, Pass, Type, TypeArgument, Variable, word,
};

const MAX_DEPTH_IN_PROGRAM: usize = 40;
const MAX_DEPTH_IN_PROCEDURE: usize = 4;
/// A C or C++ function this short is always followed: accessors hide the data.
const ACCESSOR_BYTES: u32 = 600;

impl<'p> Machine<'p> {
    pub(super) fn actuals(&mut self, arguments: impl Iterator<Item = (Option<Name>, &'p Expr)>) -> Vec<Actual<'p>> {
        let evaluate = |(keyword, expr): (_, &'p Expr)| {
            let present =
                expr.name().filter(|_| self.in_fortran()).map_or(Test::Always(true), |name| self.presence_of(name));
            Actual { keyword, expr, slot: self.slot(expr), present }
        };
        arguments.map(evaluate).collect()
    }

    fn written_actuals(&mut self, arguments: &'p [Argument]) -> Vec<Actual<'p>> {
        self.actuals(arguments.iter().map(|it| (it.keyword, &it.value)))
    }

    pub(super) fn apply(&mut self, expr: &'p Expr, callee: &'p Expr, arguments: &'p [Argument]) -> Term<'p> {
        let (callee, template) = match &callee.kind {
            ExprKind::Template(callee, template) => (&**callee, &template[..]),
            _ => (callee, &[][..]),
        };
        let target = match &callee.kind {
            ExprKind::Name(name) => match self.known_name(*name) {
                Some(term) if !self.names_a_function(*name, &term) => self.slot(callee),
                _ => return self.call_by_name(expr, None, *name, template, arguments),
            },
            ExprKind::Qualified(scope, name) => {
                return self.call_by_name(expr, Some(*scope), *name, template, arguments);
            }
            ExprKind::Member(base, name) => match self.receiver(base) {
                Term::Place(place) if self.is_method(&place, *name) => {
                    let actuals = self.written_actuals(arguments);
                    return self.call_method(
                        &Call { expr, this: Some(place), template, actuals: &actuals },
                        *name,
                        base,
                        true,
                    );
                }
                base => self.member(base, *name),
            },
            _ => self.slot(callee),
        };
        let value = match self.open(target).0 {
            Term::Place(place) if self.in_fortran() && place.ty.rank() > 0 => {
                return Term::Place(self.index(&place, arguments.iter().map(|it| &it.value)));
            }
            Term::Place(place @ Place { ty: Ty::Record(_), .. }) if !self.in_fortran() => {
                return self.call_operator(
                    expr,
                    &place,
                    "operator()",
                    &arguments.iter().map(|it| &it.value).collect::<Vec<_>>(),
                );
            }
            // A member that nothing declares takes a whole array only if it is a procedure.
            Term::Place(Place { ty: Ty::Unknown, .. })
                if self.in_fortran() && arguments.iter().any(|it| self.is_array_name(&it.value)) =>
            {
                Value::Unknown
            }
            Term::Place(place) if self.in_fortran() && !matches!(place.ty, Ty::Procedure) => {
                return Term::Place(self.index(&place, arguments.iter().map(|it| &it.value)));
            }
            Term::Value(Value::Null | Value::Scalar(..) | Value::Text(_)) if self.in_fortran() => {
                arguments.iter().for_each(|it| drop(self.value(&it.value)));
                return Term::UNKNOWN;
            }
            Term::Type(ty) => return self.construct_value(expr, ty, arguments),
            Term::Place(place) => self.peek(&place),
            Term::Value(value) => value,
        };
        let actuals = self.written_actuals(arguments);
        let call = Call { expr, this: None, template, actuals: &actuals };
        match value {
            Value::Routines(routines) if !routines.is_empty() => self.call_one_of(&routines, &call),
            Value::Routines(_) => self.call_outside(&call),
            Value::Lambda(body, made_in) => {
                let parent = self.frames.iter().rposition(|frame| frame.time == made_in);
                let routine = parent.and_then(|parent| self.frames[parent].routine.zip(Some(parent)));
                match routine.filter(|_| self.frames.len() < MAX_DEPTH_IN_PROGRAM && self.has_effort_to_spare()) {
                    Some((routine, parent)) => self.invoke(routine, Some((body, parent)), &call),
                    None => self.skip_call(&call, None),
                }
            }
            _ => self.skip_call(&call, None),
        }
    }

    /// A Fortran scalar with arguments is an external function, as is a name that nothing declares.
    fn names_a_function(&mut self, name: Name, term: &Term<'p>) -> bool {
        let Term::Place(place) = term else { return false };
        match self.linker.lookup(self.frame().home, name) {
            Entity::Variable(variable, home) if self.in_fortran() => {
                let is_dummy =
                    matches!(home, Home::Routine(it) if it.body().parameters.iter().any(|it| it.name == name));
                let is_text = matches!(place.ty, Ty::Number(NumberClass::Character, _));
                matches!(place.ty, Ty::Number(..) | Ty::Unknown)
                    && !is_dummy
                    && !is_text
                    && !matches!(*variable.ty, Type::Array { .. })
                    && self.bound(name).is_none()
            }
            Entity::Unknown | Entity::Undeclared => {
                self.bound(name).is_none() && self.frame().this.is_none() && place.ty.rank() == 0
            }
            _ => false,
        }
    }

    /// The object of `a.f()` and `p->f()`.
    fn receiver(&mut self, base: &'p Expr) -> Term<'p> {
        self.term(base).place().map_or(Term::UNKNOWN, Term::Place)
    }

    fn is_method(&mut self, place: &Place<'p>, name: Name) -> bool {
        match place.ty.element() {
            Ty::Record(class) => {
                self.field(class, name).is_none() && (!self.in_fortran() || self.binding(class, name).is_some())
            }
            _ => !self.in_fortran(),
        }
    }

    fn call_by_name(
        &mut self,
        expr: &'p Expr,
        scope: Option<Name>,
        name: Name,
        template: &'p [TypeArgument],
        arguments: &'p [Argument],
    ) -> Term<'p> {
        let home = self.frame().home;
        let is_standard = scope.is_some_and(|scope| scope == "std");
        let entity = if is_standard { Entity::Undeclared } else { self.linker.lookup(home, name) };
        let is_own = match entity {
            Entity::Record(..) | Entity::Alias(..)
                if home.is_fortran() || home.unit().routines(name).all(|it| it.procedure.owner != Owner::None) =>
            {
                let ty = self.named_type(name, template);
                return self.construct_value(expr, ty, arguments);
            }
            Entity::Routines(_) | Entity::Generic(..) => true,
            // A project's own `swap` or `fill` is not the library's.
            Entity::Declared if !home.is_fortran() && !name.starts_with("acc_") && !name.starts_with("MPI_") => {
                !self.linker.callees(home, name).is_empty()
            }
            _ => !is_standard && home.unit().routines(name).any(|it| it.procedure.owner == Owner::None),
        };
        if !is_own
            && home.is_fortran()
            && let Some(result) = self.intrinsic(&name, expr, arguments)
        {
            return result;
        }
        let actuals = self.written_actuals(arguments);
        let mut call = Call { expr, this: None, template, actuals: &actuals };
        let class = match scope.filter(|_| !is_standard).map(|scope| self.named_type(scope, &[])) {
            Some(Ty::Record(class)) => Some(class),
            _ => None,
        };
        let this = self.frame().this.clone();
        let own_class =
            this.as_ref().and_then(|this| if let Ty::Record(class) = &this.ty { Some(class.clone()) } else { None });
        if let Some(class) =
            class.or(own_class.filter(|_| scope.is_none())).filter(|class| self.declares_method(class, name))
        {
            let ty = Ty::Record(class);
            call.this = Some(this.map_or_else(|| self.nowhere(ty.clone()), |this| this.with_type(ty.clone())));
            return self.call_method(&call, name, expr, scope.is_none());
        }
        if let Some(uses) = self.linker.project.library_routine(&name) {
            return self.call_described(&call, &library::from_settings(uses));
        }
        if !is_own && let Some(result) = self.call_api(&name, &call).or_else(|| self.call_library(&name, &call)) {
            return result;
        }
        let routines = if is_standard { Rc::from([]) } else { self.linker.callees(home, name) };
        match entity {
            _ if !routines.is_empty() => self.call_one_of(&routines, &call),
            Entity::Generic(..) => self.skip_call(&call, None),
            _ => self.call_outside(&call),
        }
    }

    fn declares_method(&mut self, class: &Rc<Class<'p>>, name: Name) -> bool {
        let declares = |class: &Rc<Class>| {
            class.home.unit().routines(name).any(|it| it.procedure.owner == Owner::Class(class.record.name))
        };
        self.binding(class, name).is_some() || self.lineage(class).0.iter().any(declares)
    }

    pub(super) fn has_method(&mut self, place: &Place<'p>, name: &str) -> bool {
        matches!(&place.ty, Ty::Record(class) if self.declares_method(class, Name::from(name)))
    }

    fn binding(&mut self, class: &Rc<Class<'p>>, name: Name) -> Option<(&'p Binding, Home<'p>)> {
        let find =
            |class: &Rc<Class<'p>>| class.record.bindings.iter().find(|it| it.name == name).map(|it| (it, class.home));
        find(class).or_else(|| self.lineage(class).0.iter().find_map(find))
    }

    /// The bodies of a C++ method in the nearest class that has any.
    pub(super) fn methods(&mut self, class: &Rc<Class<'p>>, name: Name) -> Rc<[Routine<'p>]> {
        for owner in self.lineage(class).0 {
            let unit = self.frame().home.unit();
            let is_declared = owner.record.bindings.iter().any(|it| it.name == name);
            let inline: Rc<[_]> =
                unit.routines(name).filter(|it| it.procedure.owner == Owner::Class(owner.record.name)).collect();
            let found = if is_declared { self.linker.definitions(unit, name, Some(owner.record.name)) } else { inline };
            if is_declared || !found.is_empty() || name == "~" || name == owner.record.name {
                return found;
            }
        }
        Rc::from([])
    }

    /// The class that an object was made as, if the run saw that.
    fn dynamic_class(&self, place: &Place<'p>) -> Option<Rc<Class<'p>>> {
        let object = self.object(place.object);
        let is_own = place.member == crate::analysis::device::Member::WHOLE;
        match if is_own { object.ty.element() } else { place.ty.element() } {
            Ty::Record(class)
                if !is_own
                    || (object.storage != Storage::Foreign
                        && !(object.name == "this" && self.start == Start::Procedure)) =>
            {
                Some(class.clone())
            }
            _ => None,
        }
    }

    pub(super) fn call_method(
        &mut self,
        call: &Call<'p, '_>,
        name: Name,
        receiver: &'p Expr,
        may_be_virtual: bool,
    ) -> Term<'p> {
        let Some(this) = &call.this else { return Term::UNKNOWN };
        let Ty::Record(class) = this.ty.element() else { return self.call_container(call, &name, receiver) };
        let dynamic = self.dynamic_class(this);
        if self.in_fortran() {
            return self.call_binding(call, &dynamic.unwrap_or_else(|| class.clone()), name, receiver);
        }
        let is_virtual = |class: &Rc<Class>| class.record.bindings.iter().any(|it| it.name == name && it.is_virtual);
        let class = match dynamic {
            _ if !may_be_virtual || !self.lineage(class).0.iter().any(is_virtual) => class.clone(),
            Some(dynamic) => dynamic,
            None => return self.skip_call(call, None),
        };
        let routines = self.methods(&class, name);
        let call = Call { this: Some(this.with_type(Ty::Record(class))), ..*call };
        if routines.is_empty() { self.call_outside(&call) } else { self.call_one_of(&routines, &call) }
    }

    /// Calls a type-bound procedure, which takes the object as one of its arguments.
    pub(super) fn call_binding(
        &mut self,
        call: &Call<'p, '_>,
        class: &Rc<Class<'p>>,
        name: Name,
        receiver: &'p Expr,
    ) -> Term<'p> {
        let (Some((binding, home)), Some(this)) = (self.binding(class, name), &call.this) else {
            return self.skip_call(call, None);
        };
        let specifics = match binding.generic {
            true => binding.targets.iter().filter_map(|&target| self.binding(class, target)).collect(),
            false => vec![(binding, home)],
        };
        let mut routines = Vec::new();
        for (binding, home) in &specifics {
            binding.targets.iter().for_each(|&target| routines.extend(self.linker.callees(*home, target).iter()));
        }
        let object =
            |keyword| Actual { keyword, expr: receiver, slot: Term::Place(this.clone()), present: Test::Always(true) };
        let mut actuals = call.actuals.to_vec();
        match specifics.first().map_or(Pass::No, |(binding, _)| binding.pass) {
            Pass::First => actuals.insert(0, object(None)),
            Pass::Named(dummy) => {
                let position = routines
                    .first()
                    .and_then(|it: &Routine| it.body().parameters.iter().position(|it| it.name == dummy));
                let position = position.unwrap_or(0).min(actuals.iter().take_while(|it| it.keyword.is_none()).count());
                actuals.insert(position, object(Some(dummy)));
            }
            Pass::No => {}
        }
        if routines.is_empty() {
            return self.skip_call(call, None);
        }
        self.call_one_of(&routines, &Call { this: None, actuals: &actuals, ..*call })
    }

    pub(super) fn call_operator(
        &mut self,
        expr: &'p Expr,
        object: &Place<'p>,
        name: &str,
        arguments: &[&'p Expr],
    ) -> Term<'p> {
        let actuals = self.actuals(arguments.iter().map(|&it| (None, it)));
        self.call_method(
            &Call { expr, this: Some(object.clone()), template: &[], actuals: &actuals },
            Name::from(name),
            expr,
            true,
        )
    }

    /// Calls the one overload that fits, or gives up on the call.
    pub(super) fn call_one_of(&mut self, routines: &[Routine<'p>], call: &Call<'p, '_>) -> Term<'p> {
        if !routines.iter().any(|&routine| self.is_worth_following(routine, call)) {
            return self.skip_call(call, routines.first().copied().filter(|_| routines.len() == 1));
        }
        let mut fitting = routines.to_vec();
        if fitting.len() > 1 {
            let scores: Vec<_> = fitting.iter().map(|&routine| self.score(routine, call)).collect();
            let best = scores.iter().max().copied().flatten();
            fitting = fitting
                .into_iter()
                .zip(scores)
                .filter(|(_, score)| score.is_some() && *score == best)
                .map(|it| it.0)
                .collect();
        }
        let is_running =
            |routine: Routine| self.frames.iter().any(|frame| frame.routine.is_some_and(|it| it.is(routine)));
        match fitting[..] {
            [only] if is_running(only) || only.body().syntax_error.is_some() || only.body().is_cuda => {
                self.skip_call(call, Some(only))
            }
            [only] => self.invoke(only, None, call),
            _ => {
                self.outcome.skipped.extend(routines.iter().map(|it| it.procedure.span));
                self.skip_call(call, None)
            }
        }
    }

    fn is_worth_following(&mut self, routine: Routine<'p>, call: &Call<'p, '_>) -> bool {
        let procedure = routine.procedure;
        let depth = self.frames.iter().filter(|frame| frame.routine.is_some()).count();
        let is_accessor = !Home::Routine(routine).is_fortran()
            && procedure.span.end.saturating_sub(procedure.span.start) <= ACCESSOR_BYTES;
        if !self.has_effort_to_spare() || depth > MAX_DEPTH_IN_PROGRAM {
            return false;
        }
        if self.start == Start::Program || (is_accessor && depth < 2 * MAX_DEPTH_IN_PROCEDURE) {
            return true;
        }
        if depth >= MAX_DEPTH_IN_PROCEDURE {
            return false;
        }
        if !procedure.directives.is_empty() || self.kernel.is_some() || routine.host().is_some() {
            return true;
        }
        let mut passed = Vec::new();
        for term in call.actuals.iter().map(|it| it.slot.clone()).chain(call.this.clone().map(Term::Place)) {
            passed.extend(self.objects_behind(&term));
        }
        let is_named = |id: u32| procedure.words.binary_search(&word(&self.object(id).name)).is_ok();
        let is_newer_on_device = |id: u32| self.state.devices.get(id).is_some_and(|it| it.is_eventful());
        let leads_to_newer = |id: u32| {
            is_newer_on_device(id)
                || self.object(id).cells.iter().any(|&cell| self.known_target(cell).is_some_and(is_newer_on_device))
        };
        passed.into_iter().any(is_newer_on_device)
            || self.globals.objects.iter().any(|&id| is_named(id) && leads_to_newer(id))
    }

    /// How well the arguments fit an overload, if they do.
    pub(super) fn score(&mut self, routine: Routine<'p>, call: &Call<'p, '_>) -> Option<u32> {
        let body = routine.body();
        let mut score = u32::from(!body.is_const);
        for (parameter, actual) in body.parameters.iter().zip(match_arguments(body, call.actuals)?) {
            let Some(actual) = actual else { continue };
            let given = match &actual.slot {
                Term::Place(place) => place.ty.plain().clone(),
                Term::Value(Value::Number(_)) if matches!(actual.expr.kind, ExprKind::Bool(_)) => {
                    Ty::number(NumberClass::Logical, 4)
                }
                Term::Value(Value::Number(_)) => Ty::Opaque(Name::default()),
                Term::Value(value) => value.ty(),
                Term::Type(_) => Ty::Unknown,
            };
            let is_device =
                matches!(&actual.slot, Term::Place(place) if place.on_device || self.object(place.object).untracked);
            if parameter.attributes.device && !is_device {
                return None;
            }
            score +=
                2 * self.likeness(parameter, Home::Routine(routine), &given, matches!(actual.slot, Term::Place(_)))?;
        }
        Some(score)
    }

    fn likeness(&mut self, parameter: &'p Variable, home: Home<'p>, given: &Ty<'p>, has_rank: bool) -> Option<u32> {
        let (rank, element) = match &*parameter.ty {
            Type::Array { element, dimensions } if home.is_fortran() => (dimensions.len(), &**element),
            ty => (0, ty),
        };
        let wanted = self.in_home(home, |machine| machine.resolve(element));
        if home.is_fortran() && (has_rank || rank > 0) && rank != given.rank() && !matches!(given, Ty::Unknown) {
            return None;
        }
        self.resemblance(wanted.plain(), if home.is_fortran() { given.element() } else { given }, home.is_fortran())
    }

    fn resemblance(&mut self, wanted: &Ty<'p>, given: &Ty<'p>, strict: bool) -> Option<u32> {
        match (wanted, given) {
            (Ty::Number(..), Ty::Opaque(name)) if name.is_empty() => {
                if wanted.is_integral() {
                    Some(2)
                } else {
                    (!strict).then_some(1)
                }
            }
            (Ty::Record(_) | Ty::Vector(_), Ty::Opaque(name)) if name.is_empty() => None,
            (Ty::Unknown | Ty::Opaque(_), _) | (_, Ty::Unknown | Ty::Opaque(_)) => Some(0),
            (Ty::Number(a, x), Ty::Number(b, y)) if a == b && x.distance(y).is_none_or(|gap| gap == 0) => Some(2),
            (Ty::Number(..), Ty::Number(..)) => (!strict).then_some(1),
            (Ty::Record(a), Ty::Record(b)) => {
                let depth = self.lineage(b).0.iter().position(|it| it.record.name == a.record.name)?;
                Some(if depth == 0 { 2 } else { 1 })
            }
            (Ty::Pointer(a), Ty::Pointer(b)) | (Ty::Vector(a), Ty::Vector(b)) => self.resemblance(a, b, true),
            (Ty::Pointer(a), Ty::Array(b)) => self.resemblance(a, &b.element, true),
            (Ty::Pointer(_), Ty::Number(NumberClass::Character, _))
            | (Ty::Array(_), Ty::Array(_) | Ty::Pointer(_))
            | (Ty::Procedure, Ty::Procedure) => Some(1),
            _ => None,
        }
    }

    fn is_array_name(&mut self, expr: &Expr) -> bool {
        matches!(expr.name().and_then(|name| self.known_name(name)), Some(Term::Place(place)) if place.ty.plain().rank() > 0)
    }

    /// Whether an object was made as that class or one derived from it, if that is known.
    pub(super) fn is_instance(&mut self, place: &Place<'p>, class: Name) -> Option<bool> {
        let (lineage, is_complete) = self.dynamic_class(place).map(|made_as| self.lineage(&made_as))?;
        let is_derived = lineage.iter().any(|it| it.record.name == class);
        (is_derived || is_complete).then_some(is_derived)
    }

    /// Whether `select type` takes the arm for a class, if that is known.
    pub(super) fn selects(&mut self, place: &Place<'p>, class: &'p Expr) -> Option<bool> {
        let Term::Type(Ty::Record(class)) = self.term(class) else { return None };
        let is_exact = self.dynamic_class(place)?.record.name == class.record.name;
        self.is_instance(place, class.record.name).filter(|&is_derived| is_exact || !is_derived)
    }
}
