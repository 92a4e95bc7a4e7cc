//! The tree-sitter trees of C and C++ behind one set of node kinds.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;
use tree_sitter::{ParseOptions, ParseState, Parser, Query, QueryCursor, StreamingIterator};

/// How many of the parser's progress reports may pass after the first error, since recovering from
/// many errors is slow and their tree is of no use.
const MAX_RECOVERY_REPORTS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Other,
    // Declarations
    Alias,
    BaseClause,
    Bitfield,
    Declaration,
    Enum,
    Function,
    Initializers,
    Parameter,
    Qualifier,
    Record,
    Template,
    Typedef,
    // Declarators
    ArrayDeclarator,
    BindingDeclarator,
    FunctionDeclarator,
    GroupDeclarator,
    InitDeclarator,
    PointerDeclarator,
    ReferenceDeclarator,
    // Names and types
    BuiltinType,
    Dependent,
    Destructor,
    Identifier,
    Operator,
    Qualified,
    Templated,
    TrailingReturn,
    TypeDescriptor,
    // Statements
    Block,
    Break,
    Case,
    Condition,
    Continue,
    Do,
    Each,
    ExpressionStatement,
    For,
    Goto,
    If,
    Labeled,
    Return,
    Switch,
    Throw,
    Try,
    While,
    Wrapper,
    // Expressions
    Arguments,
    Assembly,
    Assignment,
    Binary,
    Call,
    Cast,
    Character,
    Comma,
    CompoundLiteral,
    Conditional,
    Delete,
    Designated,
    Group,
    Lambda,
    List,
    Member,
    New,
    Null,
    Number,
    SizeOf,
    String,
    Subscript,
    Truth,
    Unary,
    Unevaluated,
    Update,
}

fn kind(name: &str) -> Kind {
    match name {
        "alias_declaration" => Kind::Alias,
        "base_class_clause" => Kind::BaseClause,
        "bitfield_clause" => Kind::Bitfield,
        "declaration" | "field_declaration" => Kind::Declaration,
        "enum_specifier" => Kind::Enum,
        "function_definition" => Kind::Function,
        "field_initializer_list" => Kind::Initializers,
        "parameter_declaration" | "optional_parameter_declaration" | "variadic_parameter_declaration" => {
            Kind::Parameter
        }
        "type_qualifier" | "storage_class_specifier" | "virtual_specifier" => Kind::Qualifier,
        "struct_specifier" | "class_specifier" | "union_specifier" => Kind::Record,
        "template_declaration" => Kind::Template,
        "type_definition" => Kind::Typedef,
        "array_declarator" | "abstract_array_declarator" => Kind::ArrayDeclarator,
        "structured_binding_declarator" => Kind::BindingDeclarator,
        "function_declarator" | "abstract_function_declarator" => Kind::FunctionDeclarator,
        "parenthesized_declarator" | "abstract_parenthesized_declarator" | "variadic_declarator" => {
            Kind::GroupDeclarator
        }
        "init_declarator" => Kind::InitDeclarator,
        "pointer_declarator" | "abstract_pointer_declarator" | "pointer_type_declarator" => Kind::PointerDeclarator,
        "reference_declarator" | "abstract_reference_declarator" => Kind::ReferenceDeclarator,
        "primitive_type" | "sized_type_specifier" => Kind::BuiltinType,
        "dependent_name" | "dependent_type" => Kind::Dependent,
        "destructor_name" => Kind::Destructor,
        "identifier" | "field_identifier" | "type_identifier" | "namespace_identifier" | "this" => Kind::Identifier,
        "operator_name" | "operator_cast" => Kind::Operator,
        "qualified_identifier" => Kind::Qualified,
        "template_type" | "template_function" | "template_method" => Kind::Templated,
        "trailing_return_type" => Kind::TrailingReturn,
        "type_descriptor" => Kind::TypeDescriptor,
        "compound_statement" => Kind::Block,
        "break_statement" => Kind::Break,
        "case_statement" => Kind::Case,
        "condition_clause" => Kind::Condition,
        "continue_statement" => Kind::Continue,
        "do_statement" => Kind::Do,
        "for_range_loop" => Kind::Each,
        "expression_statement" => Kind::ExpressionStatement,
        "for_statement" => Kind::For,
        "goto_statement" => Kind::Goto,
        "if_statement" => Kind::If,
        "labeled_statement" => Kind::Labeled,
        "return_statement" | "co_return_statement" => Kind::Return,
        "switch_statement" => Kind::Switch,
        "throw_statement" => Kind::Throw,
        "try_statement" => Kind::Try,
        "while_statement" => Kind::While,
        "init_statement" | "else_clause" | "attributed_statement" => Kind::Wrapper,
        "argument_list" | "subscript_argument_list" => Kind::Arguments,
        "gnu_asm_expression" => Kind::Assembly,
        "assignment_expression" => Kind::Assignment,
        "binary_expression" => Kind::Binary,
        "call_expression" => Kind::Call,
        "cast_expression" => Kind::Cast,
        "char_literal" => Kind::Character,
        "comma_expression" => Kind::Comma,
        "compound_literal_expression" => Kind::CompoundLiteral,
        "conditional_expression" => Kind::Conditional,
        "delete_expression" => Kind::Delete,
        "initializer_pair" => Kind::Designated,
        "parenthesized_expression" => Kind::Group,
        "lambda_expression" => Kind::Lambda,
        "initializer_list" => Kind::List,
        "field_expression" => Kind::Member,
        "new_expression" => Kind::New,
        "null" => Kind::Null,
        "number_literal" => Kind::Number,
        "sizeof_expression" => Kind::SizeOf,
        "string_literal" | "concatenated_string" => Kind::String,
        "subscript_expression" => Kind::Subscript,
        "true" | "false" => Kind::Truth,
        "unary_expression" | "pointer_expression" => Kind::Unary,
        "alignof_expression" | "offsetof_expression" | "requires_expression" | "decltype" => Kind::Unevaluated,
        "update_expression" => Kind::Update,
        _ => Kind::Other,
    }
}

struct Grammar {
    language: tree_sitter::Language,
    /// By tree-sitter's kind id.
    kinds: Vec<Kind>,
    /// tree-sitter itself compares the name with that of each field.
    fields: FxHashMap<String, u16>,
    /// Compiling a query takes longer than checking a small file, so it waits for its first use.
    assembly: OnceLock<Query>,
}

impl Grammar {
    fn new(language: tree_sitter::Language) -> Self {
        let named = |id| language.node_kind_for_id(id).filter(|_| language.node_kind_is_named(id));
        let kinds = (0..language.node_kind_count() as u16).map(|id| named(id).map_or(Kind::Other, kind)).collect();
        let fields =
            (1..=language.field_count() as u16).filter_map(|id| Some((language.field_name_for_id(id)?.to_owned(), id)));
        Self { fields: fields.collect(), language, kinds, assembly: OnceLock::new() }
    }
}

static C: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_c::LANGUAGE.into()));
static CPP: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_cpp::LANGUAGE.into()));

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

/// A tree without errors.
pub struct Tree {
    tree: tree_sitter::Tree,
    grammar: &'static Grammar,
}

impl Tree {
    /// The error is the offset of the first syntax error.
    pub fn parse(text: &[u8], cpp: bool) -> Result<Tree, usize> {
        let grammar: &Grammar = if cpp { &CPP } else { &C };
        let (mut first_error, mut reports) = (None, 0);
        let mut progress = |state: &ParseState| {
            if state.has_error() {
                first_error.get_or_insert(state.current_byte_offset());
            }
            reports += usize::from(first_error.is_some());
            if reports > MAX_RECOVERY_REPORTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let tree = PARSER.with_borrow_mut(|parser| {
            // This also resets a parser that was stopped.
            parser.set_language(&grammar.language).expect("the grammar matches the library");
            let options = ParseOptions::new().progress_callback(&mut progress);
            parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options))
        });
        let tree = tree.ok_or(first_error.unwrap_or(0))?;
        if !tree.root_node().has_error() {
            return Ok(Tree { tree, grammar });
        }
        let mut cursor = tree.walk();
        while !cursor.node().is_error() && cursor.goto_first_child() {
            while !cursor.node().has_error() && cursor.goto_next_sibling() {}
        }
        Err(cursor.node().start_byte())
    }

    pub fn root(&self) -> Node<'_> {
        Node { node: self.tree.root_node(), grammar: self.grammar }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    node: tree_sitter::Node<'t>,
    grammar: &'static Grammar,
}

impl<'t> Node<'t> {
    fn wrap(self, node: tree_sitter::Node<'t>) -> Self {
        Self { node, ..self }
    }

    pub fn kind(self) -> Kind {
        self.grammar.kinds.get(usize::from(self.node.kind_id())).copied().unwrap_or(Kind::Other)
    }

    pub fn range(self) -> Range<usize> {
        self.node.byte_range()
    }

    pub fn start(self) -> usize {
        self.node.start_byte()
    }

    pub fn end(self) -> usize {
        self.node.end_byte()
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.node.child_by_field_id(*self.grammar.fields.get(name)?).map(|node| self.wrap(node))
    }

    pub fn fields(self, name: &str) -> Vec<Self> {
        self.node.children_by_field_name(name, &mut self.node.walk()).map(|node| self.wrap(node)).collect()
    }

    /// The named children.
    pub fn children(self) -> Vec<Self> {
        self.node.named_children(&mut self.node.walk()).map(|node| self.wrap(node)).collect()
    }

    pub fn first_child(self) -> Option<Self> {
        self.node.named_child(0).map(|node| self.wrap(node))
    }

    pub fn last_child(self) -> Option<Self> {
        self.node.named_child(self.node.named_child_count().checked_sub(1)? as u32).map(|node| self.wrap(node))
    }

    pub fn child_of_kind(self, kind: Kind) -> Option<Self> {
        self.children().into_iter().find(|child| child.kind() == kind)
    }

    /// The operands of an `asm` statement in `text` that it reads, and those that it writes.
    pub fn assembly_operands(self, text: &str) -> [Vec<Self>; 2] {
        let compile = || Query::new(&self.grammar.language, include_str!("../../../queries/assembly.scm"));
        let query = self.grammar.assembly.get_or_init(|| compile().expect("the query fits both grammars"));
        let (mut cursor, mut operands) = (QueryCursor::new(), [Vec::new(), Vec::new()]);
        // An operand may hold a statement with an `asm` of its own.
        cursor.set_max_start_depth(Some(2));
        cursor.matches(query, self.node, text.as_bytes()).for_each(|found| {
            for (name, nodes) in ["read", "written"].into_iter().zip(&mut operands) {
                let captured =
                    query.capture_index_for_name(name).into_iter().flat_map(|it| found.nodes_for_capture_index(it));
                nodes.extend(captured.map(|node| self.wrap(node)));
            }
        });
        operands
    }

    /// Where the token before `child` ends.
    pub fn end_before(self, child: Self) -> usize {
        let mut cursor = self.node.walk();
        let ends = self.node.children(&mut cursor).map(|node| node.end_byte());
        ends.take_while(|&end| end <= child.start()).last().unwrap_or(self.start())
    }
}
