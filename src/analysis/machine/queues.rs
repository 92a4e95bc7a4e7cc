//! Async queues: the work in them, and what waits for it.

use std::rc::Rc;

use super::Machine;
use crate::analysis::device::{Fact, ObjectId, Pending, Region, Work};
use crate::analysis::hazard::{Event, HazardKind};
use crate::analysis::symbolic::{Guard, Poly, Verdict};
use crate::ir::{ClauseKind, Directive, Name};
use crate::source::Span;

/// `acc_async_noval` and `acc_async_sync`.
pub const NO_VALUE: i64 = -1;
pub const SYNCHRONOUS: i64 = -2;

#[derive(Clone)]
pub struct Queue {
    pub number: Poly,
    pub span: Option<Span>,
}

impl<'p> Machine<'p> {
    /// The queue with that number, unless it is the synchronous one.
    pub(super) fn queue(&self, number: Poly, span: Option<Span>) -> Option<Queue> {
        match number.constant() {
            Some(SYNCHRONOUS) => None,
            Some(NO_VALUE) => Some(Queue { number: self.default_queue.clone(), span }),
            _ => Some(Queue { number, span }),
        }
    }

    /// Carries out a directive's `wait` clauses, and returns its own queue.
    pub(super) fn begin_queued(&mut self, directive: &'p Directive) -> Option<Queue> {
        let queue = directive.clause(ClauseKind::Async).and_then(|clause| {
            let argument = clause.arguments.first();
            let number = argument.map_or(Poly::from(NO_VALUE), |it| self.number(it));
            self.queue(number, argument.map(|it| it.span))
        });
        for clause in directive.clauses.iter().filter(|clause| clause.kind == ClauseKind::Wait) {
            let numbers: Vec<_> = clause.arguments.iter().map(|it| self.number(it)).collect();
            self.wait(&numbers, queue.as_ref());
        }
        queue
    }

    /// The host, or else `waiter`, waits for the queues listed, or for all if there are none.
    pub(super) fn wait(&mut self, numbers: &[Poly], waiter: Option<&Queue>) {
        let queues: Vec<_> = numbers.iter().filter_map(|number| self.queue(number.clone(), None)).collect();
        // A wait in a loop over queues covers them all, as does one on a number that is not understood.
        let awaited = |work: &Pending| numbers.is_empty() || queues.iter().any(|queue| work.may_precede(&queue.number));
        match waiter {
            None if !queues.is_empty() && self.spare_rotating_work(&queues) => {
                self.drop_pending(|work| awaited(work) && work.unawaited == 0)
            }
            None => self.drop_pending(awaited),
            Some(_) if self.state.pending.0.is_empty() => {}
            Some(waiter) => {
                for fact in Rc::make_mut(&mut self.state.pending).0.iter_mut().filter(|fact| awaited(&fact.what)) {
                    if !fact.what.queues.contains(&waiter.number) {
                        fact.what.queues.push(waiter.number.clone());
                    }
                }
            }
        }
    }

    pub(super) fn drop_pending(&mut self, done: impl Fn(&Pending) -> bool) {
        if self.state.pending.0.iter().any(|fact| done(&fact.what)) {
            Rc::make_mut(&mut self.state.pending).0.retain(|fact| !done(&fact.what));
        }
    }

    pub(super) fn enqueue(
        &mut self,
        object: ObjectId,
        region: &Region,
        work: Work,
        queue: &Queue,
        event: impl FnOnce(&Self) -> Event,
    ) {
        let is_known = |fact: &Fact<Pending>| {
            let Pending { object: theirs, work: kind, queues, .. } = &fact.what;
            (*theirs, *kind) == (object, work)
                && queues[..] == [queue.number.clone()]
                && fact.guard.is_empty()
                && !fact.what.is_orphan
                && self.geometry().covers(&fact.region, region)
        };
        if self.state.pending.0.iter().any(is_known) {
            return;
        }
        let what = Pending {
            object,
            work,
            queues: [queue.number.clone()].into(),
            event: event(self),
            queue: queue.span,
            is_orphan: false,
            unawaited: self.atoms.period(&queue.number).and_then(Poly::constant).unwrap_or(0),
        };
        let fact = Fact { guard: self.kernel_guard(), time: self.tick(), region: Rc::new(region.clone()), what };
        Rc::make_mut(&mut self.state.pending).push(fact);
    }

    /// The first queued work of a conflicting kind that nothing orders before an action on `queue`.
    pub(super) fn unordered_work(
        &self,
        object: ObjectId,
        region: &Region,
        conflicts: &[Work],
        queue: Option<&Queue>,
    ) -> Option<(Pending, Guard, Verdict)> {
        let is_device_side = self.kernel.is_some() || conflicts == Work::ALL;
        self.state.pending.0.iter().find_map(|fact| {
            let work = &fact.what;
            let is_ordered = queue.is_some_and(|queue| work.may_precede(&queue.number));
            if work.object != object
                || !conflicts.contains(&work.work)
                || is_ordered
                || (work.is_orphan && is_device_side)
            {
                return None;
            }
            // Parts of an array often go to different queues, by indices that the hull does not tell apart.
            let is_beside = queue.is_some_and(|it| it.number.distance(&work.queues[0]).is_some())
                && region.bytes == fact.region.bytes;
            let is_chunked = self.atoms.is_loop_made(&work.queues[0]) && !is_beside;
            let verdict = fact.guard.verdict(&self.state.path, &self.atoms);
            let (a, b) = (region, &*fact.region);
            let interleave = (a.sparse || b.sparse)
                && !a.whole
                && !b.whole
                && a.bytes != b.bytes
                && self.kernel.is_some()
                && matches!(work.work, Work::Read | Work::Write);
            let meets = self.geometry().meets(a, b, queue.is_some()) && !interleave;
            // Waits that other code makes now and then do not protect a download from the kernel that fills it.
            let is_exposed = verdict == Verdict::Doubtful
                && work.work == Work::Write
                && !is_device_side
                && queue.is_none()
                && conflicts.contains(&Work::Upload)
                && fact.guard.is_unrelated_to(&self.state.path);
            ((verdict >= Verdict::Plausible || is_exposed) && meets && !(is_chunked && queue.is_some()))
                .then(|| (work.clone(), fact.guard.clone(), verdict))
        })
    }

    /// Reports queued work that conflicts with an action, and tells whether there was any.
    pub(super) fn check_queues(
        &mut self,
        object: ObjectId,
        region: &Region,
        conflicts: &[Work],
        queue: Option<&Queue>,
        action: &'static str,
        (symbol, span): (Name, Span),
    ) -> bool {
        let Some((work, guard, verdict)) = self.unordered_work(object, region, conflicts, queue) else { return false };
        let text = work
            .queue
            .filter(|_| work.queues[0].constant().is_none())
            .map(|span| self.linker.project.files.snippet(span).to_owned());
        let text = text.or_else(|| work.queues[0].constant().filter(|it| *it != NO_VALUE).map(|it| it.to_string()));
        let mut hazard = self.hazard(
            HazardKind::MissingWait { work: work.event.clone(), queue: text, action: action.into() },
            symbol,
            span,
            None,
        );
        self.qualify(&mut hazard, &guard, verdict);
        if verdict == Verdict::Plausible {
            self.doubt_distant_branch(&mut hazard, &work.event);
        }
        // Drivers read pageable memory before an upload returns, so only pinned memory races with the host.
        hazard.certain &= work.queues[0].constant().is_some() && (work.work != Work::Upload || self.kernel.is_some());
        self.report(hazard);
        // One missing wait is one mistake, however many arrays it leaves in flight.
        self.drop_pending(|other| other.queues[0] == work.queues[0]);
        true
    }

    /// A later mapping is another buffer, so of the work on a released one only the host's side still matters.
    pub(super) fn orphan_work(&mut self, object: ObjectId) {
        self.drop_pending(|it| it.object == object && matches!(it.work, Work::Read | Work::Write));
        if self.state.pending.0.iter().any(|fact| fact.what.object == object) {
            let pending = Rc::make_mut(&mut self.state.pending).0.iter_mut();
            pending.filter(|fact| fact.what.object == object).for_each(|fact| fact.what.is_orphan = true);
        }
    }

    /// Work that a finished loop dealt out to several queues needs a wait for each. Tells whether some is left.
    fn spare_rotating_work(&mut self, awaited: &[Queue]) -> bool {
        let is_over =
            |work: &Pending| work.unawaited > 0 && !work.queues[0].atoms().any(|it| self.atoms.is_running(it));
        if self.state.pending.0.iter().all(|fact| fact.what.unawaited == 0) {
            return false;
        }
        let is_plain = awaited.iter().all(|queue| queue.number.constant().is_some());
        for fact in &mut Rc::make_mut(&mut self.state.pending).0 {
            let is_counted = is_plain && is_over(&fact.what) && fact.what.queues.len() == 1;
            fact.what.unawaited = if is_counted { (fact.what.unawaited - awaited.len() as i64).max(0) } else { 0 };
        }
        true
    }
}
