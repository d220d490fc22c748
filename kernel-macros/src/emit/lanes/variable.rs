//! Variables, whose shape is the least that holds all that is assigned to them.

use quote::ToTokens;
use syn::{Ident, Type};

use super::binding::part_types;
use super::facts::{Finding, Form, Key};
use super::frames::Kind;
use super::value::{Data, Pointer, Shape, Spread, Value, held};
use super::{Lowered, Lowering, generated, refuse};

/// A variable that can be assigned; the facts hold its form.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Variable {
    key: Key,
    /// How many frames were open at its declaration.
    depth: usize,
    at_block_level: bool,
}

impl Variable {
    pub(super) fn part(self, number: usize) -> Self {
        Self {
            key: self.key.part(number),
            ..self
        }
    }
}

/// What a name in the source stands for.
#[derive(Clone)]
pub(super) enum Binding {
    Fixed(Value),
    Variable(Variable),
    Shared(Pointer),
}

fn form_of(pointer: &Pointer) -> Form {
    Form::Pointer {
        spread: pointer.spread,
        real: pointer.real,
        writable: pointer.writable,
        ty: pointer.ty.clone().map(Box::new),
    }
}

impl Lowering<'_> {
    pub(super) fn name_of(&mut self, variable: Variable) -> Ident {
        generated("variable", self.facts.number(variable.key))
    }

    pub(super) fn may_hold_view(&self, variable: Variable) -> bool {
        matches!(
            self.facts.form(variable.key),
            Some(Form::Pointer { real: false, .. } | Form::Tuple(_))
        )
    }

    /// Whether it is assigned in the frame and used after it.
    pub(super) fn outlives(&self, variable: Variable, frame: Key) -> bool {
        let variable = variable.key;
        self.facts.has(Finding::Outlives { variable, frame })
    }

    pub(super) fn was_written(&self, variable: Variable) -> bool {
        self.written.contains(&variable.key)
    }

    pub(super) fn declare(
        &mut self,
        key: Key,
        value: Option<Value>,
        ty: Option<&Type>,
        source: &impl ToTokens,
    ) -> Lowered<Variable> {
        let variable = Variable {
            key,
            depth: self.frames.len(),
            at_block_level: self.at_block_level(),
        };
        let value = match value {
            Some(pointer @ Value::Pointer(_)) => Some(self.annotated(pointer, ty, source)?),
            other => other,
        };
        if let Some(value) = &value {
            self.widen(variable, value, Shape::Block, false, source)?;
        }
        let name = self.name_of(variable);
        match (self.facts.form(key).cloned(), value) {
            (None, _) => {}
            (Some(Form::Tuple(count)), value) => {
                let mut parts = if let Some(Value::Tuple(parts)) = value {
                    parts
                } else {
                    Vec::new()
                }
                .into_iter();
                for (number, ty) in part_types(ty, count, source)?.into_iter().enumerate() {
                    self.declare(key.part(number), parts.next(), ty, source)?;
                }
            }
            (Some(Form::Pointer { spread, .. }), Some(Value::Pointer(pointer))) => self.define(
                Pointer {
                    spread,
                    ..pointer.clone()
                }
                .level(),
                &name,
                &pointer.code,
            ),
            (Some(Form::Pointer { .. }), _) => {
                return refuse(
                    source,
                    "a buffer is chosen by a branch that isn't a plain `if` with the same condition in every thread",
                );
            }
            (Some(Form::Data { shape, .. }), value) => {
                let initial = match value {
                    Some(value) => {
                        let data = self.data(value, source)?;
                        self.reshaped(&data, shape)
                    }
                    None => self.placeholder(shape),
                };
                self.define(shape, &name, &initial);
                self.annotated(Value::Data(held(shape, &name)), ty, source)?;
            }
        }
        Ok(variable)
    }

    /// A new `Uniform`, `Ramp`, `Mask` or `Lanes` with this value.
    fn reshaped(&mut self, data: &Data, shape: Shape) -> proc_macro2::TokenStream {
        match shape {
            Shape::Block | Shape::Gang => {
                let (slot, code) = (self.slot("COPY"), self.guarded(data));
                code!(#slot.uniform(#code))
            }
            Shape::Ramp { .. } => data.code.clone(),
            Shape::Mask => self.mask(data),
            Shape::Lanes => {
                let lanes = self.lanes(data);
                code!(#lanes.copy())
            }
        }
    }

    fn placeholder(&mut self, shape: Shape) -> proc_macro2::TokenStream {
        let (need, method) = match shape {
            Shape::Mask => return code!(gang.all(false)),
            Shape::Block | Shape::Gang => ("COPY", code!(uniform_later)),
            Shape::Ramp { .. } => ("INTEGER", code!(ramp_later)),
            Shape::Lanes => ("LANES", code!(lanes_later)),
        };
        let slot = self.slot(need);
        code!(#slot.#method())
    }

    /// Makes the variable's form hold `value`, and be at least `floor`.
    fn widen(
        &mut self,
        variable: Variable,
        value: &Value,
        floor: Shape,
        declared: bool,
        source: &impl ToTokens,
    ) -> Lowered<()> {
        let least = |shape: Shape| {
            if shape.is_uniform() || floor == Shape::Lanes && shape != Shape::Mask {
                shape.join(floor)
            } else {
                shape
            }
        };
        let form = match (self.facts.form(variable.key), value) {
            (None, Value::Data(data)) => Form::Data {
                shape: least(data.shape),
                primitive: data.primitive,
            },
            (None, Value::Pointer(pointer)) => form_of(pointer),
            (None, Value::Tuple(parts)) => Form::Tuple(parts.len()),
            (Some(&Form::Data { shape, primitive }), Value::Data(data)) => {
                match least(shape.join(data.shape)) {
                    wider if wider != shape => Form::Data {
                        shape: wider,
                        primitive,
                    },
                    _ => return Ok(()),
                }
            }
            (Some(&Form::Tuple(count)), Value::Tuple(parts)) if count == parts.len() => {
                return Ok(());
            }
            (Some(&Form::Pointer { spread, .. }), Value::Pointer(pointer)) => {
                match pointer.spread.max(if floor == Shape::Block {
                    Spread::Block
                } else {
                    Spread::Gang
                }) {
                    wider if wider > spread => form_of(&Pointer {
                        spread: wider,
                        ..pointer.clone()
                    }),
                    _ => return Ok(()),
                }
            }
            _ => {
                return refuse(
                    source,
                    "a variable holds a unit value or a position, or changes its kind",
                );
            }
        };
        self.facts.set_form(variable.key, form, declared);
        Ok(())
    }

    pub(super) fn read(&mut self, variable: Variable) -> Value {
        for &(_, frame) in self
            .assigned_in
            .iter()
            .filter(|(key, _)| *key == variable.key)
        {
            if self.frames.iter().all(|open| open.key != frame) {
                self.facts.find(Finding::Outlives {
                    variable: variable.key,
                    frame,
                });
            }
        }
        let name = self.name_of(variable);
        match self.facts.form(variable.key).cloned() {
            None => Value::Never,
            Some(Form::Data { shape, primitive }) => Value::Data(Data {
                primitive,
                ..held(shape, &name)
            }),
            Some(Form::Pointer {
                spread,
                real,
                writable,
                ty,
            }) => Value::Pointer(Pointer {
                spread,
                code: code!(#name),
                real,
                writable,
                ty: ty.map(|ty| *ty),
            }),
            Some(Form::Tuple(count)) => Value::Tuple(
                (0..count)
                    .map(|number| self.read(variable.part(number)))
                    .collect(),
            ),
        }
    }

    /// Prepares a write of `value` to the variable or a part of it, and says whether the lanes that
    /// aren't active must keep what they have. They needn't if they will never read it again.
    pub(super) fn prepare_write(
        &mut self,
        variable: Variable,
        value: &Value,
        source: &impl ToTokens,
    ) -> Lowered<bool> {
        let (mut blend, mut repeats) = (false, false);
        self.written.insert(variable.key);
        for frame in &self.frames[variable.depth..] {
            if frame.masked {
                blend |=
                    repeats || frame.kind == Kind::Scalar || self.outlives(variable, frame.key);
                if !self.assigned_in.contains(&(variable.key, frame.key)) {
                    self.assigned_in.push((variable.key, frame.key));
                }
            }
            repeats |= frame.kind == Kind::Loop;
        }
        let stays_uniform = matches!(value, Value::Data(data) if data.shape == Shape::Block)
            && matches!(
                self.facts.form(variable.key),
                None | Some(Form::Data {
                    shape: Shape::Block,
                    ..
                })
            )
            || matches!(value, Value::Pointer(pointer) if pointer.spread == Spread::Block);
        let floor = match (blend, variable.at_block_level && !self.at_block_level()) {
            (true, _)
                if matches!(
                    self.facts.form(variable.key),
                    Some(Form::Data {
                        shape: Shape::Mask,
                        ..
                    })
                ) =>
            {
                Shape::Mask
            }
            (true, _) => Shape::Lanes,
            (false, true) if !(stays_uniform && self.lift_if_uniform()) => Shape::Gang,
            _ => Shape::Block,
        };
        self.widen(variable, value, floor, true, source)?;
        Ok(blend)
    }

    /// Writes a statement that changes a variable of this shape.
    pub(super) fn emit_write(
        &mut self,
        shape: Shape,
        name: &Ident,
        statement: proc_macro2::TokenStream,
    ) {
        if shape == Shape::Block {
            self.between_phases(statement);
        } else {
            self.emit(shape, statement);
            self.note_write(name);
        }
    }

    pub(super) fn assign(
        &mut self,
        variable: Variable,
        value: Value,
        source: &impl ToTokens,
    ) -> Lowered<()> {
        let blend = self.prepare_write(variable, &value, source)?;
        let (name, gang) = (self.name_of(variable), self.gang());
        match (self.facts.form(variable.key).cloned(), value) {
            (_, Value::Tuple(parts)) => {
                let parts: Vec<_> = parts
                    .into_iter()
                    .map(|part| self.frozen_value(part))
                    .collect();
                parts
                    .into_iter()
                    .enumerate()
                    .try_for_each(|(number, part)| self.assign(variable.part(number), part, source))
            }
            (Some(Form::Data { shape, .. }), Value::Data(data)) => {
                let statement = if shape.is_uniform() {
                    let code = self.guarded(&data);
                    code!(#name.set(#code);)
                } else if shape == Shape::Mask {
                    let mask = self.mask(&data);
                    if blend {
                        code!({ let new = #mask; #gang.assign_mask(&mut #name, new); })
                    } else {
                        code!(#name = #mask;)
                    }
                } else if let Some(lane) = self.scalar_lane()
                    && shape == Shape::Lanes
                    && data.shape.is_uniform()
                {
                    let code = self.guarded(&data);
                    code!({ let new = #code; #name.set_lane(#lane, new); })
                } else {
                    let new = if shape == Shape::Lanes {
                        self.lanes(&data)
                    } else {
                        data.code
                    };
                    let new = if name == new.to_string() {
                        self.frozen(held(shape, &name)).code
                    } else {
                        new
                    };
                    if blend {
                        code!(#gang.assign(&mut #name, &#new);)
                    } else {
                        code!(#name.replace(&#new);)
                    }
                };
                self.emit_write(shape, &name, statement);
                self.reflect(variable, source)
            }
            (_, Value::Pointer(new)) => match self.read(variable) {
                Value::Pointer(old) if old.is_like(&new) && !blend => {
                    let code = &new.code;
                    self.emit_write(old.level(), &name, code!(#name = #code;));
                    Ok(())
                }
                _ => refuse(
                    source,
                    "a buffer variable is given another kind of buffer, or a different one in each thread",
                ),
            },
            _ => refuse(source, "a unit value is assigned"),
        }
    }
}
