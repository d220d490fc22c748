//! The constructs that are open, the masks that they run under, and leaving them.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::{Ident, Lifetime, Type};

use super::facts::{Choice, Finding, Key};
use super::value::{Shape, Value};
use super::variable::Variable;
use super::{Lowered, Lowering, generated, refuse};

/// A way out of a frame.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Exit {
    /// Of a loop, with its label if it has one.
    Break(Option<Lifetime>),
    BreakBlock(Lifetime),
    Continue(Option<Lifetime>),
    Return,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// An arm of a branch whose condition has this shape.
    Arm(Shape),
    Loop,
    /// One turn of a loop.
    Turn,
    Labelled,
    /// The lanes of a loop or a call, one at a time.
    Scalar,
}

pub(super) struct Frame {
    /// The construct, which is run at block level or not as a whole.
    pub(super) construct: Key,
    pub(super) key: Key,
    pub(super) kind: Kind,
    pub(super) block_level: bool,
    /// Names its label, and its mask if it has one.
    pub(super) number: usize,
    /// Whether it runs under a mask of its own, which makes it a *region*.
    pub(super) masked: bool,
    pub(super) exit: Option<Exit>,
    /// Where a `break` or a `return` puts its value.
    pub(super) result: Option<Variable>,
}

impl Frame {
    pub(super) fn root(block_level: bool) -> Self {
        Self {
            construct: Key::ROOT,
            key: Key::ROOT,
            kind: Kind::Labelled,
            block_level,
            number: 0,
            masked: true,
            exit: None,
            result: None,
        }
    }
}

pub(super) fn label(number: usize) -> Lifetime {
    Lifetime::new(&format!("'frame{number}"), Span::mixed_site())
}

impl Lowering<'_> {
    pub(super) fn open_regions(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.frames
            .iter()
            .filter(|frame| frame.masked)
            .map(|frame| frame.number)
    }

    pub(super) fn region(&self) -> usize {
        self.open_regions().next_back().unwrap_or(0)
    }

    /// The variable that holds the active lanes.
    pub(super) fn gang(&self) -> Ident {
        generated("gang", self.region())
    }

    /// The same for the whole block, at block level.
    pub(super) fn masks(&self) -> Ident {
        generated("masks", self.region())
    }

    /// A frame of `construct`, with a mask if lanes are known to leave it at different times.
    pub(super) fn frame(&mut self, construct: Key, key: Key, kind: Kind) -> Frame {
        let block_level = self.at_block_level() && self.facts.chosen(construct, Choice::BlockLevel);
        let masked = self.facts.has(Finding::Divergent(key));
        Frame {
            construct,
            key,
            kind,
            block_level,
            number: self.fresh_number(),
            masked,
            exit: None,
            result: None,
        }
    }

    /// Gives a masked frame the lanes that are active now.
    pub(super) fn inherit_mask(&mut self, frame: &Frame) {
        let (gang, masks) = (
            generated("gang", frame.number),
            generated("masks", frame.number),
        );
        if frame.masked && frame.block_level {
            let outer = self.masks();
            self.declare_masks(&masks);
            self.between_phases(code!(#masks.copy(#outer);));
        } else if frame.masked {
            let outer = self.gang();
            self.emit(Shape::Gang, code!(let mut #gang = #outer;));
        }
    }

    pub(super) fn declare_masks(&mut self, masks: &Ident) {
        self.out.setup.extend(code!(let #masks = context.masks();));
    }

    /// Lowers the inside of a frame, and returns its code.
    pub(super) fn inside(
        &mut self,
        frame: Frame,
        lower: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<TokenStream> {
        let (block_level, scope) = (frame.block_level, self.scopes.open());
        if block_level {
            self.end_phase();
        }
        self.frames.push(frame);
        let (code, lowered) = self.captured(block_level, lower);
        self.frames.pop();
        self.scopes.close(scope);
        lowered.map(|()| code)
    }

    /// Writes the construct that `lower` returns, and goes no further if all lanes have left from it.
    pub(super) fn construct(
        &mut self,
        key: Key,
        lower: impl FnOnce(&mut Self) -> Lowered<TokenStream>,
    ) -> Lowered<()> {
        let outer = std::mem::replace(&mut self.escapes_to, usize::MAX);
        let block_level = self.at_block_level() && self.facts.chosen(key, Choice::BlockLevel);
        let code = lower(self)?;
        let escaped = self.escapes_to < self.frames.len();
        self.escapes_to = self.escapes_to.min(outer);
        if block_level {
            let (masks, label) = (self.masks(), label(self.region()));
            let stop = (escaped && self.region() != 0)
                .then(|| code!(if #masks.is_idle() { break #label; }));
            self.between_phases(code!(#code #stop));
        } else {
            let stop = escaped.then(|| self.stop_if_idle());
            self.emit(Shape::Gang, code!(#code #stop));
        }
        Ok(())
    }

    /// Gang-level code that leaves the innermost region.
    fn leave_region(&self) -> TokenStream {
        match self.frames.iter().rfind(|frame| frame.masked) {
            Some(frame) if !frame.block_level => {
                let label = label(frame.number);
                code!(break #label;)
            }
            _ => self.leave_phase(),
        }
    }

    fn stop_if_idle(&self) -> TokenStream {
        let (gang, leave) = (self.gang(), self.leave_region());
        code!(if #gang.is_idle() { #leave })
    }

    /// Keeps in the innermost region, which is a loop, only the lanes in which the condition holds.
    pub(super) fn keep_only(&mut self, condition: &TokenStream) {
        let (gang, stop) = (self.gang(), self.stop_if_idle());
        self.emit(Shape::Gang, code!(#gang = #gang.only(#condition); #stop));
        if self.at_block_level() {
            self.note_narrowing(self.region());
        }
    }

    /// Every open construct holds a meeting.
    pub(super) fn lift_all(&mut self) {
        for frame in self.frames.iter().filter(|frame| !frame.block_level) {
            self.facts.choose(frame.construct, Choice::BlockLevel);
        }
    }

    /// Lifts the open gang-level constructs if they are branches that the whole block takes alike.
    pub(super) fn lift_if_uniform(&mut self) -> bool {
        let uniform = self
            .frames
            .iter()
            .all(|frame| frame.block_level || frame.kind == Kind::Arm(Shape::Block));
        if uniform {
            self.lift_all();
        }
        uniform
    }

    /// A labelled block, or the function's body.
    pub(super) fn labelled(
        &mut self,
        key: Key,
        exit: Exit,
        wanted: bool,
        ty: Option<&Type>,
        lower: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        let source = self.function.name.clone();
        let result = wanted
            .then(|| self.declare(key.part(0), None, ty, &source))
            .transpose()?;
        self.construct(key, |lowering| {
            let frame = Frame {
                exit: Some(exit),
                result,
                ..lowering.frame(key, key, Kind::Labelled)
            };
            let label = label(frame.number);
            lowering.inherit_mask(&frame);
            let body = lowering.inside(frame, |lowering| {
                let value = lower(lowering)?;
                lowering.give(result, value, &source)
            })?;
            Ok(code!(#label: { #body }))
        })?;
        Ok(result.map_or(Value::Unit, |result| self.read(result)))
    }

    /// Puts a construct's value in its variable, if it is wanted.
    pub(super) fn give(
        &mut self,
        result: Option<Variable>,
        value: Value,
        source: &impl ToTokens,
    ) -> Lowered<()> {
        match (result, value) {
            (_, Value::Never | Value::Unit) => Ok(()),
            (Some(result), value) => self.assign(result, value, source),
            (None, value) => {
                self.discard(value);
                Ok(())
            }
        }
    }

    /// `break`, `continue` or `return`.
    pub(super) fn leave(
        &mut self,
        exit: &Exit,
        value: Option<&syn::Expr>,
        source: &impl ToTokens,
    ) -> Lowered {
        let is_target = |frame: &Frame| match (frame.exit.as_ref(), exit) {
            (Some(Exit::Break(_)), Exit::Break(None))
            | (Some(Exit::Continue(_)), Exit::Continue(None)) => true,
            (Some(Exit::BreakBlock(own)), Exit::Break(Some(wanted))) => own == wanted,
            (own, _) => own == Some(exit),
        };
        // A turn gets a frame only once a `continue` is known to need it.
        if let Exit::Continue(name) = exit {
            let is_its_loop = |frame: &&Frame| matches!(&frame.exit, Some(Exit::Break(own)) if name.is_none() || own == name);
            if let Some(turn) = self
                .frames
                .iter()
                .rfind(is_its_loop)
                .map(|frame| Finding::Exited(frame.construct.part(2)))
                .filter(|&turn| !self.facts.has(turn))
            {
                self.facts.find(turn);
                return Ok(Value::Never);
            }
        }
        let Some(target) = self.frames.iter().rposition(is_target) else {
            return refuse(source, "it leaves no loop");
        };
        if let Some(value) = value {
            let result = self.frames[target].result;
            let value = self.expr(value, result.is_some())?;
            self.give(result, value, source)?;
        }
        for scalar in self.frames[target..]
            .iter()
            .filter(|frame| frame.kind == Kind::Scalar)
        {
            self.facts.choose(scalar.construct, Choice::NeverScalar);
        }
        let from_one_gang =
            self.frames[target].block_level && !self.at_block_level() && !self.lift_if_uniform();
        if !from_one_gang && !self.frames[target + 1..].iter().any(|frame| frame.masked) {
            let label = label(self.frames[target].number);
            self.between_phases(code!(break #label;));
            return Ok(Value::Never);
        }
        self.facts.find(Finding::Divergent(self.frames[target].key));
        self.escapes_to = self.escapes_to.min(target);
        let (gang, leave) = (self.gang(), self.leave_region());
        let regions: Vec<_> = self.frames[target..]
            .iter()
            .filter(|frame| frame.masked)
            .map(|frame| (frame.number, frame.block_level))
            .collect();
        let gangs: Vec<_> = regions
            .iter()
            .map(|&(number, _)| generated("gang", number))
            .collect();
        self.emit(
            Shape::Gang,
            code!(#(#gangs = #gangs.except(#gang.active());)* #leave),
        );
        regions
            .iter()
            .filter(|&&(_, block_level)| block_level)
            .for_each(|&(number, _)| self.note_narrowing(number));
        Ok(Value::Never)
    }
}
