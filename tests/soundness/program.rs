//! Small OpenACC programs over two arrays of `2 * n` elements, and how to make them at random.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;

#[derive(Clone, Debug)]
pub struct Program {
    /// `n` is read at run time, and the arrays are on the heap.
    pub is_dynamic: bool,
    /// Each takes both arrays, and may call those before it. The last is the main program.
    pub procedures: Vec<Block>,
}

pub type Block = Vec<Statement>;

#[derive(Clone, Debug)]
pub struct Statement {
    /// Its first line, once it is printed.
    pub line: usize,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    Read(Section),
    Write(Section),
    /// Writes its section. Each array that it uses has a clause, unless the language implies one.
    Kernel {
        target: Operand,
        source: Source,
        is_implicit: bool,
        mode: Mode,
    },
    Data(Operand, Option<Test>, Block),
    Enter(Operand, Mode),
    Exit {
        operand: Operand,
        finalize: bool,
        mode: Mode,
    },
    Update {
        section: Section,
        to_device: bool,
        if_present: bool,
        mode: Mode,
    },
    /// The host waits for one queue or for all.
    Wait(Option<u8>),
    /// The other queue waits for this one.
    Join(u8),
    Reallocate(usize),
    SetFlag(Test),
    If(Test, Block, Block),
    /// A fixed number of rounds, or a number read at run time.
    Loop(Option<usize>, Block),
    Call {
        procedure: usize,
        swap: bool,
    },
    ReturnIf(Test),
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Nothing,
    Itself,
    /// The same elements of the other array, which has this clause.
    Other(Clause, Part),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Plain,
    /// As a call of the runtime library, where there is one.
    Call,
    If(Test),
    Async(u8),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    pub flag: usize,
    pub value: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub clause: Clause,
    pub section: Section,
    /// The part that a kernel uses.
    pub used: Part,
}

#[derive(Clone, Copy, Debug)]
pub struct Section {
    pub array: usize,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clause {
    Present,
    Copy,
    CopyIn,
    CopyOut,
    Create,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Whole,
    Lower,
    Upper,
    Interior,
    First,
    Last,
}

fn part(whole: u32) -> impl Strategy<Value = Part> {
    use Part::*;
    prop_oneof![whole => Just(Whole), 1 => select(&[Lower, Upper, Interior, First, Last][..])]
}

fn section(whole: u32) -> impl Strategy<Value = Section> {
    (0..2_usize, part(whole)).prop_map(|(array, part)| Section { array, part })
}

fn operand(clauses: &'static [Clause]) -> impl Strategy<Value = Operand> {
    (select(clauses), section(6), weighted(0.25, part(1))).prop_map(|(clause, section, used)| Operand {
        clause,
        section,
        used: used.unwrap_or(section.part),
    })
}

fn test() -> impl Strategy<Value = Test> {
    (0..2_usize, any::<bool>()).prop_map(|(flag, value)| Test { flag, value })
}

fn mode() -> impl Strategy<Value = Mode> {
    prop_oneof![
        8 => Just(Mode::Plain),
        1 => Just(Mode::Call),
        1 => test().prop_map(Mode::If),
        2 => (1..3_u8).prop_map(Mode::Async),
    ]
}

const STRUCTURED: &[Clause] = {
    use Clause::*;
    &[Present, Present, Copy, Copy, Copy, CopyIn, CopyOut, Create]
};

fn kernel() -> impl Strategy<Value = Action> {
    let other = (select(STRUCTURED), part(8)).prop_map(|(clause, part)| Source::Other(clause, part));
    let source = prop_oneof![Just(Source::Nothing), Just(Source::Itself), other];
    (operand(STRUCTURED), source, prop::bool::weighted(0.2), mode())
        .prop_map(|(target, source, is_implicit, mode)| Action::Kernel { target, source, is_implicit, mode })
}

fn simple_action(callable: usize) -> impl Strategy<Value = Action> {
    let seldom = || prop::bool::weighted(0.25);
    let call = move |(procedure, swap)| match callable {
        0 => Action::Wait(None),
        _ => Action::Call { procedure: procedure % callable, swap },
    };
    prop_oneof![
        5 => section(2).prop_map(Action::Read),
        3 => section(2).prop_map(Action::Write),
        8 => kernel(),
        2 => (operand(&[Clause::CopyIn, Clause::Create]), mode()).prop_map(|(operand, mode)| Action::Enter(operand, mode)),
        2 => (operand(&[Clause::CopyOut, Clause::Delete]), seldom(), mode())
            .prop_map(|(operand, finalize, mode)| Action::Exit { operand, finalize, mode }),
        6 => (section(2), any::<bool>(), seldom(), mode())
            .prop_map(|(section, to_device, if_present, mode)| Action::Update { section, to_device, if_present, mode }),
        3 => prop_oneof![weighted(0.6, 1..3_u8).prop_map(Action::Wait), (1..3_u8).prop_map(Action::Join)],
        1 => prop_oneof![(0..2_usize).prop_map(Action::Reallocate), test().prop_map(Action::ReturnIf)],
        1 => test().prop_map(Action::SetFlag),
        4 => (0..2_usize, any::<bool>()).prop_map(call),
    ]
}

fn block(action: impl Strategy<Value = Action>, longest: usize) -> impl Strategy<Value = Block> {
    vec(action.prop_map(|action| Statement { line: 0, action }), 0..=longest)
}

fn action(callable: usize, depth: usize) -> BoxedStrategy<Action> {
    if depth == 0 {
        return simple_action(callable).boxed();
    }
    let inner = action(callable, depth - 1);
    let body = |longest| block(inner.clone(), longest);
    prop_oneof![
        12 => inner.clone(),
        1 => (operand(STRUCTURED), weighted(0.15, test()), body(4))
            .prop_map(|(operand, test, body)| Action::Data(operand, test, body)),
        1 => (test(), body(3), body(1)).prop_map(|(test, yes, no)| Action::If(test, yes, no)),
        1 => (weighted(0.6, select(&[1, 2, 5][..])), body(4)).prop_map(|(rounds, body)| Action::Loop(rounds, body)),
    ]
    .boxed()
}

pub fn program() -> impl Strategy<Value = Program> {
    // Most programs start by mapping their arrays, or few would get past their first directive.
    let start = |array| {
        let section = Section { array, part: Part::Whole };
        let action = Action::Enter(Operand { clause: Clause::CopyIn, section, used: Part::Whole }, Mode::Plain);
        weighted(0.75, Just(Statement { line: 0, action }))
    };
    let main = (start(0), start(1), block(action(2, 2), 8));
    let main = main.prop_map(|(a, b, rest)| a.into_iter().chain(b).chain(rest).collect());
    (any::<bool>(), block(action(0, 1), 3), block(action(1, 1), 3), main)
        .prop_map(|(is_dynamic, inner, outer, main)| Program { is_dynamic, procedures: vec![inner, outer, main] })
}
