//! Places: reading and assigning variables, their fields and elements, and memory.

use proc_macro2::TokenStream;
use syn::{Expr, ExprBinary, ExprReference, Member, UnOp};

use super::value::{Data, Pointer, Shape, Value};
use super::variable::{Binding, Variable};
use super::{Lowered, Lowering, refuse};
use crate::syntax::unwrapped;

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a handful live at a time")]
pub(super) enum Root {
    Variable(Variable),
    Value(Value),
}

/// What may be done with a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Borrow {
    Shared,
    Mutable,
}

impl Borrow {
    pub(super) fn of(reference: &ExprReference) -> Self {
        reference.mutability.map_or(Self::Shared, |_| Self::Mutable)
    }
}

#[derive(Clone)]
pub(super) enum Step {
    Field(Member),
    Index(Data),
}

#[derive(Clone)]
pub(super) enum Place {
    Memory(Pointer),
    Local(Root, Vec<Step>),
}

impl Place {
    fn of(value: Value) -> Self {
        Self::Local(Root::Value(value), Vec::new())
    }
}

fn indices(steps: &[Step]) -> impl Iterator<Item = &Data> {
    steps.iter().filter_map(|step| match step {
        Step::Index(index) => Some(index),
        Step::Field(_) => None,
    })
}

impl Lowering<'_> {
    pub(super) fn place(&mut self, expr: &Expr, borrow: Borrow) -> Lowered<Place> {
        match unwrapped(expr) {
            Expr::Path(it) => Ok(match self.binding(it).cloned() {
                Some(Binding::Fixed(value)) => Place::of(self.in_scalar_loop(value)),
                Some(Binding::Variable(variable)) => {
                    Place::Local(Root::Variable(variable), Vec::new())
                }
                Some(Binding::Shared(pointer)) => Place::Memory(pointer),
                None => Place::of(Self::item(it)),
            }),
            Expr::Unary(it)
                if matches!(it.op, UnOp::Deref(_)) && self.borrowed_self(&it.expr).is_some() =>
            {
                self.place(&it.expr, borrow)
            }
            Expr::Unary(it) if matches!(it.op, UnOp::Deref(_)) => {
                match self.expr(&it.expr, true)? {
                    Value::Pointer(pointer) => Ok(Place::Memory(pointer)),
                    _ => refuse(it, "it dereferences something that isn't device memory"),
                }
            }
            Expr::Field(it) => Ok(match self.base(&it.base, borrow)? {
                Place::Memory(pointer) => Place::Memory(Self::field(pointer, &it.member, borrow)),
                Place::Local(root, steps) if steps.is_empty() => {
                    self.local_field(root, &it.member)?
                }
                Place::Local(root, mut steps) => {
                    steps.push(self.field_step(&it.member)?);
                    Place::Local(root, steps)
                }
            }),
            Expr::Index(it) => match self.base(&it.expr, borrow)? {
                Place::Memory(pointer) => self.index(pointer, it).map(Place::Memory),
                Place::Local(root, mut steps) => {
                    let [index] = self.operands([&*it.index])?;
                    // What it names may change, or be borrowed, before the place is used.
                    let is_constant = index.shape == Shape::Block
                        && !index.fallible
                        && super::output::names_in(&index.code).is_empty();
                    steps.push(Step::Index(if is_constant {
                        index
                    } else {
                        self.frozen(index)
                    }));
                    Ok(Place::Local(root, steps))
                }
            },
            other => self.expr(other, true).map(Place::of),
        }
    }

    /// The place before a `.` or a `[`, which see through a reference.
    pub(super) fn base(&mut self, expr: &Expr, borrow: Borrow) -> Lowered<Place> {
        let place = self.place(expr, borrow)?;
        Ok(match &place {
            Place::Local(root, steps) if steps.is_empty() => match self.root_value(root) {
                Value::Pointer(pointer) => Place::Memory(pointer),
                _ => place,
            },
            _ => place,
        })
    }

    fn root_value(&mut self, root: &Root) -> Value {
        match root {
            Root::Variable(variable) => self.read(*variable),
            Root::Value(value) => value.clone(),
        }
    }

    /// Lanes code borrows the field, which rustc refuses in a packed struct.
    fn field_step(&self, member: &Member) -> Lowered<Step> {
        if self.function.neighbours.has_packed_field(member) {
            return refuse(member, "a field here may be that of a packed struct");
        }
        Ok(Step::Field(member.clone()))
    }

    fn local_field(&mut self, root: Root, member: &Member) -> Lowered<Place> {
        Ok(match (self.root_value(&root), member, root) {
            (Value::Position(position), ..) => {
                let coordinate = self.coordinate(position, member);
                Place::of(self.in_scalar_loop(Value::Data(coordinate)))
            }
            (Value::Tuple(parts), Member::Unnamed(at), root)
                if (at.index as usize) < parts.len() =>
            {
                match root {
                    Root::Variable(variable) => {
                        Place::Local(Root::Variable(variable.part(at.index as usize)), Vec::new())
                    }
                    Root::Value(_) => Place::of(parts[at.index as usize].clone()),
                }
            }
            (.., root) => Place::Local(root, vec![self.field_step(member)?]),
        })
    }

    /// The steps from `root`. Within lanes, what is indexed must turn out to be an array.
    fn path(&mut self, root: TokenStream, steps: &[Step], in_lanes: bool) -> TokenStream {
        steps.iter().fold(root, |base, step| match step {
            Step::Field(member) => code!(#base.#member),
            Step::Index(index) if in_lanes => {
                let (slot, index) = (self.slot("ARRAY"), index.in_lane(&code!(lane)));
                code!(#slot.at(&#base)[#index])
            }
            Step::Index(index) => {
                let index = index.in_lane(&code!(lane));
                code!(#base[#index])
            }
        })
    }

    pub(super) fn read_place(&mut self, place: Place, source: &Expr) -> Lowered {
        let (root, steps) = match place {
            Place::Memory(pointer)
                if pointer
                    .ty
                    .as_ref()
                    .is_some_and(|ty| matches!(ty, syn::Type::Slice(_))) =>
            {
                return refuse(source, "a slice is used as a value");
            }
            Place::Memory(pointer) => return Ok(Value::Data(self.load(&pointer))),
            Place::Local(root, steps) if steps.is_empty() => return Ok(self.root_value(&root)),
            Place::Local(root, steps) => (self.root_value(&root), steps),
        };
        let (root, gang) = (self.data(root, source)?, self.gang());
        let shared_path = indices(&steps).all(|index| index.shape.is_uniform());
        if root.shape.is_uniform() && shared_path {
            let code = self.path(
                root.place.clone().unwrap_or_else(|| root.code.clone()),
                &steps,
                false,
            );
            let computed = Data::computed(TokenStream::new(), indices(&steps).chain([&root]));
            // A part of a variable can't be moved out of it, and a slot would rule out a `static` that is only borrowed.
            let code = if root.place.is_some() {
                let slot = self.slot("COPY");
                code!(#slot.copied(&#code))
            } else {
                code
            };
            return Ok(Value::Data(Data {
                code,
                primitive: false,
                fallible: computed.fallible || indices(&steps).next().is_some(),
                ..computed
            }));
        }
        let (slot, spot) = (self.slot("LANES"), self.here());
        let part = if root.shape.is_uniform() {
            let path = self.path(root.place.unwrap_or(root.code), &steps, false);
            code!(#gang.each(#slot, #spot, |lane| #slot.copied(&#path)))
        } else {
            let (whole, path) = (self.lanes(&root), self.path(code!((*whole)), &steps, true));
            if shared_path {
                code!(#gang.part(#slot, &#whole, #spot, |whole| &#path))
            } else {
                code!(#gang.own_part(#slot, &#whole, #spot, |whole, lane| &#path))
            }
        };
        Ok(Value::Data(self.temporary(Shape::Lanes, &part)))
    }

    pub(super) fn write_place(&mut self, place: Place, value: Value, source: &Expr) -> Lowered<()> {
        let (variable, steps) = match place {
            Place::Memory(pointer) => {
                return self
                    .data(value, source)
                    .map(|data| self.store(&pointer, &data));
            }
            Place::Local(Root::Variable(variable), steps) if steps.is_empty() => {
                return self.assign(variable, value, source);
            }
            Place::Local(Root::Variable(variable), steps) => (variable, steps),
            Place::Local(..) => {
                return refuse(source, "it assigns to something that is no local variable");
            }
        };
        let data = self.data(value, source)?;
        let shared_path = indices(&steps).all(|index| index.shape.is_uniform());
        let shape = indices(&steps).fold(data.shape, |shape, index| shape.join(index.shape));
        let whole = Value::Data(Data::new(
            if shape.is_uniform() {
                shape
            } else {
                Shape::Lanes
            },
            TokenStream::new(),
        ));
        let blend = self.prepare_write(variable, &whole, source)?;
        let whole = self.read(variable);
        let (whole, name, gang, spot) = (
            self.data(whole, source)?,
            self.name_of(variable),
            self.gang(),
            self.here(),
        );
        let statement = if whole.shape.is_uniform() {
            let (new, path) = (
                self.guarded(&data),
                self.path(code!((*#name.place_mut())), &steps, false),
            );
            code!({ let new = #new; #gang.guard(#spot).pass(#path = new); })
        } else {
            let (new, path) = (self.lanes(&data), self.path(code!((*whole)), &steps, true));
            if shared_path {
                code!(#gang.set_part(&mut #name, #blend, #spot, |whole| &#path, &#new);)
            } else {
                code!(#gang.set_own_part(&mut #name, #spot, |whole, lane| &#path, &#new);)
            }
        };
        self.emit_write(whole.shape, &name, statement);
        Ok(())
    }

    pub(super) fn assignment(&mut self, target: &Expr, value: Value) -> Lowered<()> {
        match (unwrapped(target), value) {
            (Expr::Infer(_), value) => self.give(None, value, target),
            (Expr::Tuple(targets), Value::Tuple(parts)) if targets.elems.len() == parts.len() => {
                let parts: Vec<_> = parts
                    .into_iter()
                    .map(|part| self.frozen_value(part))
                    .collect();
                targets
                    .elems
                    .iter()
                    .zip(parts)
                    .try_for_each(|(target, part)| self.assignment(target, part))
            }
            (Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_), _) => refuse(
                target,
                "an assignment takes apart something other than a tuple that is written out",
            ),
            (_, value) => {
                let place = self.place(target, Borrow::Mutable)?;
                self.write_place(place, value, target)
            }
        }
    }

    /// A place that is both read and written, so its indices are computed once.
    pub(super) fn place_for_update(&mut self, expr: &Expr) -> Lowered<Place> {
        Ok(match self.place(expr, Borrow::Mutable)? {
            Place::Memory(pointer) => Place::Memory(self.frozen_pointer(pointer)),
            local @ Place::Local(..) => local,
        })
    }

    pub(super) fn compound_assignment(&mut self, it: &ExprBinary) -> Lowered<()> {
        let [right] = self.operands([&*it.right])?;
        let right = if super::expression::has_effects(&it.left) {
            self.frozen(right)
        } else {
            right
        };
        let place = self.place_for_update(&it.left)?;
        let left = self.read_place(place.clone(), &it.left)?;
        let left = self.data(left, &it.left)?;
        let new = self.binary(it.op, left, right);
        self.write_place(place, Value::Data(new), &it.left)
    }

    /// Exchanges the values in two places.
    pub(super) fn exchange(&mut self, [one, other]: [Place; 2], source: &Expr) -> Lowered<()> {
        let [from_one, from_other] = [&one, &other].map(|place| {
            self.read_place(place.clone(), source)
                .map(|value| self.frozen_value(value))
        });
        self.write_place(one, from_other?, source)?;
        self.write_place(other, from_one?, source)
    }
}
