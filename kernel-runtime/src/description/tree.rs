//! The syntax of a function, with its variables and labels resolved.

#![allow(missing_docs, reason = "each node is the Rust construct of its name")]

use crate::diagnostic::Spot;

/// The number of something that only rustc can say. See [`Answer`](super::Answer).
pub type Question = usize;
/// An index into [`Function::variables`].
pub type VariableId = usize;
/// The number of a loop or a labelled block.
pub type Label = usize;

type Text = &'static str;
type Child = &'static Expr;
type List<T> = &'static [T];

/// A construct that has no CUDA form whatever its types are.
#[derive(Debug)]
pub struct Refusal {
    pub at: &'static Spot,
    pub construct: Text,
    pub fix: Text,
}

#[derive(Debug)]
pub struct Function {
    pub name: Text,
    pub docs: List<Text>,
    pub variables: List<Variable>,
    pub params: List<(Pattern, Type)>,
    pub output: Type,
    /// The generic types whose methods may come from a trait of the user's, and so have any name.
    pub bounded: List<Question>,
    pub declares_shared: bool,
    pub body: Expr,
}

#[derive(Debug)]
pub struct Variable {
    pub name: Text,
    pub mutable: bool,
    /// Whether a call might change it.
    pub lent: bool,
}

#[derive(Debug)]
pub enum Type {
    Infer,
    Primitive(Text),
    Named(Question),
    /// Whether it is `&mut`, and the target.
    Reference(bool, &'static Type),
    Slice(&'static Type),
    Array(&'static Type, Child),
    Tuple(List<Type>),
    Optional(&'static Type),
    Closure(List<Type>, &'static Type),
}

/// A number that is unique in the function, the place if a message may need it, and the node.
#[derive(Debug)]
pub struct Expr(pub usize, pub Option<&'static Spot>, pub Kind);

#[derive(Debug)]
pub enum Kind {
    /// The value and the suffix.
    Integer(u128, Text),
    /// The digits and the suffix.
    Float(Text, Text),
    Bool(bool),
    Variable(VariableId),
    /// The name is empty for a constant expression.
    Constant(Question, Text),
    /// The type, the name that it has here, and the variant's.
    Variant(Type, Text, Text),
    /// `None`
    Absent,
    /// `?`
    Try(Child),
    Position(Text),
    Negate(Child),
    Not(Child),
    Binary(Text, Child, Child),
    Assign(Child, Child),
    /// A compound assignment, with its operator less the `=`.
    Update(Text, Child, Child),
    Cast(Child, Type),
    /// Whether it is `&mut`, and the place.
    Borrow(bool, Child),
    Deref(Child),
    Field(Child, Text),
    Index(Child, Child),
    Range(Range),
    Tuple(List<Expr>),
    Array(List<Expr>),
    Repeat(Child, Child),
    /// The name, the type, the fields and the base.
    Struct(Text, Type, List<(Text, Expr)>, Option<Child>),
    Call(&'static Call),
    /// The receiver is the first argument.
    Method(&'static Call),
    /// A call of a closure.
    Invoke(Child, List<Expr>),
    Builtin(Text, List<Expr>),
    Block(Option<(Label, Text)>, List<Statement>, Option<Child>),
    If(Child, Child, Option<Child>),
    Match(Child, List<Arm>),
    Loop(&'static Loop),
    Break(Label, Option<Child>),
    Continue(Label),
    Return(Option<Child>),
    Closure(&'static Closure),
    Print(Format),
    Panic(Format),
}

#[derive(Debug)]
pub struct Range {
    pub start: Option<Child>,
    pub end: Option<Child>,
    pub inclusive: bool,
}

#[derive(Debug)]
pub struct Call {
    /// The segment before the name, as written.
    pub prefix: Text,
    /// That segment as a type, where it is surely one.
    pub owner: Type,
    pub name: Text,
    /// What sort of function it is, unless the name gives that away.
    pub callee: Option<Question>,
    pub origin: Origin,
    pub turbofish: List<Type>,
    pub args: List<Expr>,
}

/// Whose function a name that the standard library or the runtime has too may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// A number's own, if the number has one of that name.
    Standard,
    /// Nothing speaks against it.
    Unknown,
    /// The path starts with a name that the user has declared or imported.
    Foreign,
    /// A trait of the user's has a method of that name.
    Users,
}

#[derive(Debug)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

#[derive(Debug)]
pub struct Loop {
    pub label: Label,
    /// The label as written, without its tick.
    pub name: Text,
    pub unroll: Option<Text>,
    pub header: Header,
    pub body: Expr,
}

#[derive(Debug)]
pub enum Header {
    Forever,
    While(Expr),
    For(Pattern, Expr),
}

#[derive(Debug)]
pub struct Closure {
    pub moves: bool,
    pub params: List<Pattern>,
    pub output: Type,
    pub body: Expr,
}

/// The pieces of a format string, and the values that they refer to.
#[derive(Debug)]
pub struct Format(pub List<Piece>, pub List<Expr>);

#[derive(Debug)]
pub enum Piece {
    Text(Text),
    /// The index of the value, and what follows the colon.
    Value(usize, Text),
}

#[derive(Debug)]
pub enum Statement {
    Let(&'static Spot, Pattern, Option<Expr>),
    /// The value, and the `else`.
    LetElse(&'static Spot, Pattern, Expr, Expr),
    Shared(&'static Spot, VariableId, Type),
    Expr(Expr),
}

#[derive(Debug)]
pub enum Pattern {
    Wild,
    Bind(VariableId, &'static Pattern),
    Typed(&'static Pattern, Type),
    Deref(&'static Pattern),
    /// A tuple, an array or a struct: each part with its field's name or its position.
    Parts(List<(Text, Pattern)>),
    /// `Some(..)`
    Present(&'static Pattern),
    /// `None`
    Absent,
    Equals(Child),
    Range(Range),
    Or(List<Pattern>),
}
