//! Methods that are called on an element of global or shared memory.
//!
//! Stable Rust gives a method a real reference, so the caller makes a copy, the *stand-in*, and
//! notes in its thread where the original lies. A device method that works in place looks its
//! `self` up there, and reaches the original instead.

use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::{Deref, DerefMut};
use std::ptr::{self, NonNull};

use super::Cx;
use super::block::Thread;
use crate::diagnostic::{Finding, FindingKind, Spot};
use crate::engine::journal::Act;
use crate::engine::{CallKind, CallSlot, DeviceCall, Receiving, raise};
use crate::memory::{DeviceCopy, ReadOnly, View, Writable};

/// Where a stand-in lies, and the original.
#[derive(Clone, Copy)]
pub(super) struct StandIn {
    start: usize,
    bytes: usize,
    /// The first byte. It is valid while the [`Element`] lives, and writable if that has `DerefMut`.
    original: View<'static, u8, Writable>,
    /// The call, if its method works on the copy.
    copied_at: Option<&'static Spot>,
}

impl StandIn {
    /// The first byte of the original of `part`, if that lies within the stand-in.
    #[inline]
    fn original_of<F: ?Sized>(&self, part: &F) -> Option<View<'static, u8, Writable>> {
        let offset = ptr::from_ref(part).addr().wrapping_sub(self.start);
        let inside = offset < self.bytes && size_of_val(part) <= self.bytes - offset;
        // SAFETY: the original is as large as the stand-in.
        inside.then(|| unsafe {
            (self.original).part(NonNull::new_unchecked(self.original.as_ptr().add(offset)))
        })
    }
}

/// The receiver of a call of the kind `K`. `W` says whether a copy can be written back.
pub struct Element<'a, T: DeviceCopy, A, K: CallKind, W> {
    value: T,
    changed: bool,
    place: View<'a, T, A>,
    cx: Cx<'a>,
    thread: &'a Thread,
    spot: &'static Spot,
    kind: PhantomData<(K, W)>,
}

/// The element is a temporary, so a change to the copy would be lost.
pub enum Temporary {}

/// The element is a device function's `&mut T`, and `Element::finish` stores a changed copy.
pub enum WrittenBack {}

/// The promise that an `Element` needs. As an argument, it keeps the user's code out of `unsafe`.
pub struct StaysInPlace(());

impl StaysInPlace {
    /// # Safety
    ///
    /// Once it has been dereferenced, the element must be dropped where it lies: if it were moved or
    /// forgotten, its thread would go on taking that address for a stand-in.
    #[inline(always)]
    pub unsafe fn promise() -> Self {
        Self(())
    }
}

impl<'a> Cx<'a> {
    /// Reads the receiver of the call whose kind is in the slot.
    #[inline(always)]
    pub fn element<W, T: DeviceCopy, A, K: CallKind>(
        self,
        _: CallSlot<K>,
        place: View<'a, T, A>,
        spot: &'static Spot,
        _: StaysInPlace,
    ) -> Element<'a, T, A, K, W> {
        Element {
            value: match K::RECEIVING {
                Receiving::Copy => self.load(place, spot).0,
                // The method tells the checker what it reads.
                _ => place.load(),
            },
            changed: false,
            place,
            cx: self,
            thread: self.own(),
            spot,
            kind: PhantomData,
        }
    }
}

impl<T: DeviceCopy, A, K: CallKind, W> Element<'_, T, A, K, W> {
    #[inline(always)]
    fn register(&self) {
        if K::IS_DEVICE {
            self.thread.stand_ins.borrow_mut().push(StandIn {
                start: (&raw const self.value).addr(),
                bytes: size_of::<T>(),
                // SAFETY: by `StaysInPlace`, `drop` removes the entry; only `deref_mut` leads to a write.
                original: unsafe { self.place.first_byte() },
                copied_at: matches!(K::RECEIVING, Receiving::Copy).then_some(self.spot),
            });
        }
    }
}

impl<T: DeviceCopy, A, K: CallKind, W> Drop for Element<'_, T, A, K, W> {
    #[inline(always)]
    fn drop(&mut self) {
        if K::IS_DEVICE {
            let start = (&raw const self.value).addr();
            (self.thread.stand_ins.borrow_mut()).retain(|other| other.start != start);
        }
    }
}

impl<T: DeviceCopy, A, K: CallKind, W> Deref for Element<'_, T, A, K, W> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.register();
        &self.value
    }
}

/// Holds for a call that may change an element.
#[diagnostic::on_unimplemented(
    message = "this method would change only a copy of the element",
    label = "the element is in global or shared memory",
    note = "put `#[device]` above the method, or copy the element to a variable, change it and assign it back"
)]
pub trait ChangesInPlace<W> {
    /// Whether the change reaches memory.
    const ARRIVES: bool;
}

#[diagnostic::do_not_recommend]
impl<B> ChangesInPlace<Temporary> for DeviceCall<B>
where
    Self: CallKind,
{
    const ARRIVES: bool = !matches!(Self::RECEIVING, Receiving::Copy);
}

#[diagnostic::do_not_recommend]
impl<K> ChangesInPlace<WrittenBack> for K {
    const ARRIVES: bool = true;
}

impl<T: DeviceCopy, K: CallKind + ChangesInPlace<W>, W> DerefMut
    for Element<'_, T, Writable, K, W>
{
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        if !K::ARRIVES {
            self.cx.works_on_a_copy(self.spot);
        }
        self.register();
        self.changed = true;
        &mut self.value
    }
}

impl<T: DeviceCopy, K: CallKind> Element<'_, T, Writable, K, WrittenBack> {
    /// Ends the call.
    #[inline(always)]
    pub fn finish(&self) {
        if self.changed && matches!(K::RECEIVING, Receiving::Copy) {
            self.cx.store(self.place, self.value, self.spot);
        }
    }
}

/// Where a device method's `self` is kept, unless that is a local variable.
#[derive(Clone, Copy)]
pub struct Home(Option<StandIn>);

/// A part of `self`, as it is now.
pub enum Fresh<'r, F> {
    /// In a local variable.
    Local(&'r F),
    /// From device memory.
    Loaded(ManuallyDrop<F>),
}

impl<F> Deref for Fresh<'_, F> {
    type Target = F;

    #[inline(always)]
    fn deref(&self) -> &F {
        match self {
            Self::Local(part) => part,
            Self::Loaded(part) => part,
        }
    }
}

impl Cx<'_> {
    fn stand_in_for<T: ?Sized>(self, receiver: &T) -> Option<StandIn> {
        let stand_ins = self.own().stand_ins.borrow();
        let mut latest_first = stand_ins.iter().rev().copied();
        latest_first.find(|it| it.original_of(receiver).is_some())
    }

    /// Begins a method that only reads and assigns parts of `self`, whose type may be any.
    ///
    /// # Safety
    ///
    /// The result must not be used once the method has ended.
    #[inline]
    pub unsafe fn home_of<T: ?Sized>(self, receiver: &T) -> Home {
        Home(
            self.stand_in_for(receiver)
                .filter(|it| it.copied_at.is_none()),
        )
    }

    /// Reads a part of `self`.
    #[inline(always)]
    pub fn read_own<'r, F>(self, home: &Home, part: &'r F, spot: &'static Spot) -> Fresh<'r, F> {
        let Some(original) = home.0.and_then(|it| it.original_of(part)) else {
            return Fresh::Local(part);
        };
        let mut value = MaybeUninit::<F>::uninit();
        self.observe_part::<F>(Act::Load, original.address(), spot, &mut || false);
        // SAFETY: the original has an `F` there, which is `Copy` as a part of a `DeviceCopy` type.
        Fresh::Loaded(ManuallyDrop::new(unsafe {
            original.load_bytes(value.as_mut_ptr().cast(), size_of::<F>());
            value.assume_init()
        }))
    }

    /// Reads a part of `self` into the stand-in, for a compound assignment.
    #[inline(always)]
    pub fn refresh_own<F>(self, home: &Home, part: &mut F, spot: &'static Spot) {
        if let Fresh::Loaded(value) = self.read_own(home, part, spot) {
            *part = ManuallyDrop::into_inner(value);
        }
    }

    /// Stores a part of `self` that has just been assigned.
    #[inline(always)]
    pub fn store_own<F>(self, home: &Home, part: &mut F, spot: &'static Spot) {
        if let Some(original) = home.0.and_then(|it| it.original_of(part)) {
            self.observe_part::<F>(Act::Store, original.address(), spot, &mut || {
                // SAFETY: only `deref_mut` lends a stand-in mutably, so the original is writable.
                unsafe { original.store_bytes(ptr::from_ref(part).cast(), size_of::<F>()) };
                // It may hold padding, which can't be compared.
                self.block.count_if(true)
            });
        }
    }

    /// Begins a method whose `&self` is a view.
    #[inline]
    pub fn view_of<'s, T: DeviceCopy>(self, receiver: &'s T) -> View<'s, T, ReadOnly> {
        self.original(receiver)
            .map_or_else(|| View::of(receiver), View::read_only)
    }

    /// The same for `&mut self`.
    #[inline]
    pub fn view_of_mut<'s, T: DeviceCopy>(self, receiver: &'s mut T) -> View<'s, T, Writable> {
        self.original(receiver)
            .unwrap_or_else(|| crate::memory::Lend::<T, Writable>::lend(receiver))
    }

    /// The caller ties the lifetime to its borrow of the stand-in, and writes only if that is mutable.
    fn original<T: DeviceCopy>(self, receiver: &T) -> Option<View<'static, T, Writable>> {
        let stand_in = self.stand_in_for(receiver)?;
        if let Some(call) = stand_in.copied_at {
            let (resident, original) = (&self.block.resident, stand_in.original.address());
            // The copy of a local variable is written back, and no other thread can tell.
            resident.locate(original, stand_in.bytes)?;
            self.works_on_a_copy(call);
        }
        let first = stand_in.original_of(receiver)?;
        // SAFETY: the original has a `T` where the stand-in has.
        Some(unsafe { first.part(NonNull::new_unchecked(first.as_ptr().cast())) })
    }

    #[cold]
    fn works_on_a_copy(self, call: &'static Spot) -> ! {
        let resident = &self.block.resident;
        let thread = resident.thread(self.thread());
        let message = format!(
            "a device method in kernel `{}` would work on a copy of `{}`, which is in global or shared memory",
            resident.plan.kernel, call.name
        );
        raise(
            Finding::new(FindingKind::Unsupported, message)
                .at(&call.location, Some(thread), format!("called by {thread}"))
                .note("the method borrows `self` or calls a method on it, so `self` is an ordinary reference")
                .help("declare the method with `#[device(in_place)]`, which makes `self` a view"),
        )
    }
}
