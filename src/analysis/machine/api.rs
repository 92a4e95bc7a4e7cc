//! The OpenACC runtime routines, and CUDA's for buffers that kernels reach through `deviceptr`.

use std::sync::Arc;

use super::Machine;
use super::access::Access;
use super::call::{Actual, Call};
use super::memory::Storage;
use super::operands::Item;
use super::runtime::Status;
use super::value::{Place, Term, Ty, Value};
use crate::analysis::device::{Cause, Fact, Hold, ObjectId, Patch, Region, Side, Work};
use crate::analysis::hazard::{Form, HazardKind, Origin, Slip};
use crate::analysis::symbolic::{Poly, Test, Verdict};
use crate::ir::{ClauseKind, DirectiveKind, Expr, ExprKind, Name};

impl<'p> Machine<'p> {
    pub(super) fn call_api(&mut self, name: &str, call: &Call<'p, '_>) -> Option<Term<'p>> {
        let routine = match name {
            "cudaMalloc" => "cuda_malloc",
            "cudaFree" => "cuda_free",
            "cudaDeviceSynchronize" | "cudaStreamSynchronize" | "cudadevicesynchronize" | "cudastreamsynchronize" => {
                "wait_all"
            }
            _ => name.strip_prefix("acc_")?,
        };
        if self.kernel.is_some() || self.quiet {
            return Some(Term::UNKNOWN);
        }
        let (routine, is_async) = routine.strip_suffix("_async").map_or((routine, false), |routine| (routine, true));
        let (actuals, queue) = match call
            .actuals
            .split_last()
            .filter(|_| is_async && routine != "set_default" && routine != "get_default")
        {
            Some((last, rest)) => {
                let number = self.peek_actual(last).number();
                (rest, self.queue(number, Some(last.expr.span)))
            }
            None => (call.actuals, None),
        };
        let (call, queue) = (&Call { actuals, this: None, ..*call }, queue.as_ref());
        let value =
            |machine: &mut Self, index: usize| actuals.get(index).map_or(Value::Unknown, |it| machine.peek_actual(it));
        let (base, finalize) = routine.strip_suffix("_finalize").map_or((routine, false), |base| (base, true));
        if let Some((kind, clause)) = equivalent(base) {
            self.note_directive();
            self.note_site(call.expr.span, None, kind, true);
            match self.argument_item(call, kind, clause) {
                Some(item) if kind == DirectiveKind::Update => self.update(&item, false, queue),
                Some(item) if kind == DirectiveKind::ExitData => self.exit_data(&item, finalize, queue),
                Some(item) => self.enter_data(&item, queue),
                None => {}
            }
            return Some(Term::Value(device_address(value(self, 0), true)));
        }
        Some(match base {
            "malloc" | "cuda_malloc" => {
                let bytes = value(self, usize::from(base != "malloc")).number();
                let buffer = self.new_block(Storage::Device, bytes, call.expr.span).address();
                if base == "malloc" {
                    return Some(Term::Value(buffer));
                }
                let slot = value(self, 0);
                self.store_through(&slot, buffer);
                Term::number(Poly::ZERO)
            }
            "free" | "cuda_free" => {
                value(self, 0)
                    .target()
                    .into_iter()
                    .for_each(|buffer| self.free_buffer(buffer.object, call, base == "free"));
                Term::UNKNOWN
            }
            "deviceptr" if self.was_never_mapped(call) => Term::UNKNOWN,
            "deviceptr" | "hostptr" => Term::Value(match self.buffer(actuals.first()?, Poly::UNKNOWN, Access::Write) {
                Some(place) if self.in_fortran() => {
                    self.lose_track(place.object);
                    Value::Unknown
                }
                _ => match device_address(value(self, 0), base == "deviceptr") {
                    Value::Pointer(place, _) => Value::Pointer(place, self.atoms.any_test()),
                    other => other,
                },
            }),
            "is_present" => match self
                .argument_item(call, DirectiveKind::Update, ClauseKind::NoCreate)
                .map(|item| self.status(&item))
            {
                Some(Status::Present(mapping)) if mapping.region.whole => Term::number(Poly::ONE),
                Some(Status::Absent(_, Verdict::Certain)) => Term::number(Poly::ZERO),
                _ => self.unknown_truth(),
            },
            "attach" | "detach" => {
                let slot = if self.in_fortran() {
                    actuals.first()?.slot.clone().place()
                } else {
                    value(self, 0).target().cloned()
                };
                slot.into_iter()
                    .for_each(|slot| self.attach(slot.object, slot.member, if base == "attach" { 1 } else { -1 }));
                Term::UNKNOWN
            }
            "wait" | "async_wait" | "wait_all" | "async_wait_all" | "wait_any" | "async_test" | "async_test_all"
            | "wait_device" | "wait_all_device" => {
                self.note_directive();
                let is_one = matches!(base, "wait" | "async_wait" | "async_test" | "wait_device");
                let numbers: Vec<_> = is_one.then(|| value(self, 0).number()).into_iter().collect();
                self.wait(&numbers, queue);
                Term::UNKNOWN
            }
            "set_default" => {
                self.default_queue = Poly::UNKNOWN;
                Term::UNKNOWN
            }
            "set_device_num" | "set_device_type" | "shutdown" => {
                self.choose_device();
                Term::UNKNOWN
            }
            "map_data" if !self.in_fortran() && actuals.len() == 3 => {
                self.map_buffer(call);
                Term::UNKNOWN
            }
            "map_data" | "unmap_data" | "memcpy_to_device" | "memcpy_from_device" | "memcpy_device" | "memcpy_d2d" => {
                self.raw_copy(base, call);
                Term::UNKNOWN
            }
            "get_cuda_stream" | "set_cuda_stream" => {
                self.drop_pending(|_| true);
                Term::UNKNOWN
            }
            _ if base.starts_with("get_") || matches!(base, "init" | "on_device") => Term::UNKNOWN,
            _ => return None,
        })
    }

    /// Routines that work on device addresses, behind the back of the present table.
    fn raw_copy(&mut self, routine: &str, call: &Call<'p, '_>) {
        self.last_blind_spot = self.tick();
        for (index, actual) in call.actuals.iter().enumerate().take(2) {
            let Some(place) = self.buffer(actual, Poly::UNKNOWN, Access::Write) else { continue };
            let id = place.object;
            if self.object(id).storage == Storage::Device {
                self.check_buffer_alive(id, actual.expr);
            }
            if routine.contains("map_") {
                self.lose_track(id);
            } else if index == 0 || place.on_device {
                self.wipe_numbers(&place);
                let device = self.device_mut(id);
                device.forget_values();
                device.links_unknown = true;
            }
        }
    }

    fn wipe_numbers(&mut self, place: &Place<'p>) {
        if place.ty.element().is_integral() {
            self.wipe(place.object, place.member);
        }
    }

    /// The data that a routine's first argument, and its size in bytes, name.
    fn argument_item(
        &mut self,
        call: &Call<'p, '_>,
        directive_kind: DirectiveKind,
        kind: ClauseKind,
    ) -> Option<Item<'p>> {
        let first = call.actuals.first()?;
        let (place, set) = match (call.actuals.get(1), self.open(first.slot.clone())) {
            (None, (term, set)) => (term.place()?, set),
            (Some(size), (_, set)) => {
                let bytes = self.peek_actual(size).number();
                let start = if self.in_fortran() {
                    self.open(first.slot.clone()).0.place()?
                } else {
                    self.peek_actual(first).target()?.clone()
                };
                let set = if let Value::Pointer(_, set) = self.peek_actual(first) { set } else { set };
                (self.span_from(&start, bytes), set)
            }
        };
        let origin = self.call_origin(call, directive_kind, kind);
        let (symbol, span) = (origin.symbol, call.expr.span);
        let measures_pointer = |size: &Actual| matches!(&size.expr.kind, ExprKind::SizeOf(operand) if operand.name().is_some() && operand.name() == first.expr.name());
        if let (Term::Place(Place { ty: Ty::Pointer(target), .. }), true) =
            (&first.slot, call.actuals.get(1).is_some_and(measures_pointer))
            && !target.holds_address()
            && kind != ClauseKind::NoCreate
        {
            self.report_at(
                HazardKind::Miscounted { origin: origin.clone(), size_of_pointer: true },
                symbol,
                span,
                place.object,
            );
            self.lose_track(place.object);
        }
        let item = self.item(origin.clone(), place, set);
        let object = self.object(item.place.object);
        let is_own = item.place.member == Default::default() && !object.untracked && !object.escaped && !object.summary;
        if is_own
            && kind != ClauseKind::NoCreate
            && item.region.bytes.end.distance(&object.bytes).is_some_and(|gap| gap > 0)
        {
            let bounds = format!("{} bytes", self.size(&object.bytes));
            self.report_at(
                HazardKind::OutOfBounds { origin, slip: Slip::PastEnd, bounds },
                symbol,
                span,
                item.place.object,
            );
            self.lose_track(item.place.object);
        }
        Some(item)
    }

    /// `cudaFree` waits for the device. `acc_free` does not.
    fn free_buffer(&mut self, id: ObjectId, call: &Call<'p, '_>, returns_at_once: bool) {
        let Some(pointer) =
            call.actuals.first().filter(|_| self.object(id).storage == Storage::Device && !self.object(id).untracked)
        else {
            return;
        };
        let in_flight = self.unordered_work(id, &Region::ALL, &[Work::Read, Work::Write], None);
        if let Some((work, guard, verdict)) = in_flight {
            let kind = HazardKind::DeviceUseAfterFree { other: work.event, in_flight: true };
            let mut hazard = self.hazard(kind, self.symbol_of(pointer.expr), call.expr.span, Some(id));
            self.qualify(&mut hazard, &guard, verdict);
            hazard.certain &= returns_at_once;
            self.report(hazard);
        }
        self.drop_pending(|work| work.object == id);
        let what = Patch::new(Cause::Written(self.event(call.expr.span)));
        let fact = Fact { guard: Default::default(), time: self.tick(), region: Region::ALL.into(), what };
        self.device_mut(id).stale_mut(Side::Device).push(fact);
    }

    /// A device buffer has no host copy, so its one kind of staleness is having been freed.
    pub(super) fn check_buffer_alive(&mut self, id: ObjectId, expr: &'p Expr) {
        let freed = self.device(id).stale(Side::Device).0.last().cloned();
        let Some(Fact { guard, what: Patch { cause: Cause::Written(other), .. }, .. }) = freed else { return };
        let verdict = guard.verdict(&self.state.path, &self.atoms);
        if verdict >= Verdict::Plausible && !self.object(id).summary {
            let mut hazard = self.hazard(
                HazardKind::DeviceUseAfterFree { other, in_flight: false },
                self.symbol_of(expr),
                expr.span,
                Some(id),
            );
            self.qualify(&mut hazard, &guard, verdict);
            self.report(hazard);
            self.lose_track(id);
        }
    }

    /// Reports a question for the device address of data that has never been there.
    fn was_never_mapped(&mut self, call: &Call<'p, '_>) -> bool {
        let Some(first) = call.actuals.first().filter(|_| !self.in_fortran()) else { return false };
        let Some(id) = self.peek_actual(first).target().map(|it| it.object) else { return false };
        let (device, object) = (self.device(id), self.object(id));
        if !device.presence.is_absent()
            || device.released.is_some()
            || object.untracked
            || object.storage == Storage::Device
        {
            return false;
        }
        let origin = self.call_origin(call, DirectiveKind::Update, ClauseKind::Present);
        let mut hazard = self.hazard(
            HazardKind::NotPresent { origin, released: None },
            self.symbol_of(first.expr),
            call.expr.span,
            Some(id),
        );
        hazard.certain = false;
        let sighting = self.report(hazard);
        // A program that maps it afterwards was only asking.
        self.provisional.mapped_early.push((id, sighting));
        true
    }

    /// `acc_map_data` makes a buffer, with whatever it holds, the device copy of host data.
    fn map_buffer(&mut self, call: &Call<'p, '_>) {
        let [host, buffer, bytes] = call.actuals else { return };
        self.peek_actual(buffer).target().into_iter().for_each(|it| self.lose_track(it.object));
        let call = Call { actuals: &[host.clone(), bytes.clone()], this: None, ..*call };
        if let Some(item) = self.argument_item(&call, DirectiveKind::EnterData, ClauseKind::Create) {
            self.enter(&item, Hold::Pinned, None);
            self.device_mut(item.place.object).forget_values();
        }
    }

    fn call_origin(&self, call: &Call<'p, '_>, directive_kind: DirectiveKind, kind: ClauseKind) -> Arc<Origin> {
        let first = &call.actuals[0];
        let (symbol, span) = (self.symbol_of(first.expr), call.expr.span);
        let text = Name::from(self.linker.project.files.snippet(first.expr.span));
        Arc::new(Origin {
            event: self.event(span),
            directive: span,
            directive_kind,
            clause: span,
            clause_name: span,
            kind,
            form: Form::Call,
            symbol,
            text,
        })
    }
}

/// The directive and clause that a routine equals.
fn equivalent(routine: &str) -> Option<(DirectiveKind, ClauseKind)> {
    Some(match routine {
        "copyin" | "pcopyin" | "present_or_copyin" => (DirectiveKind::EnterData, ClauseKind::CopyIn),
        "create" | "pcreate" | "present_or_create" => (DirectiveKind::EnterData, ClauseKind::Create),
        "copyout" => (DirectiveKind::ExitData, ClauseKind::CopyOut),
        "delete" => (DirectiveKind::ExitData, ClauseKind::Delete),
        "update_device" => (DirectiveKind::Update, ClauseKind::UpdateDevice),
        "update_self" | "update_host" => (DirectiveKind::Update, ClauseKind::UpdateSelf),
        _ => return None,
    })
}

fn device_address(pointer: Value<'_>, on_device: bool) -> Value<'_> {
    match pointer {
        Value::Pointer(place, _) => {
            Value::Pointer(Place { on_device, via: None, ..(*place).clone() }.into(), Test::Always(true))
        }
        _ => Value::Unknown,
    }
}
