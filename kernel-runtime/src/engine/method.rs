//! How a device method treats a `self` that is in global or shared memory.

use super::{CallSlot, DeviceCall, PlainCall, Summary, Survey, WhyNot};

/// What a method does with its receiver.
#[derive(Clone, Copy, Debug)]
pub enum Receiving {
    /// It takes a value or an ordinary reference, so the caller reads the whole element for it.
    Copy,
    /// It reaches the element itself, which can't change meanwhile: a copy gives the same result.
    InPlace,
    /// It reaches the element itself, which may change meanwhile.
    Live,
}

/// The part of a method's summary that says that it works in place.
#[derive(Debug)]
pub struct InPlace<const LIVE: bool>;

impl<const LIVE: bool> Summary for InPlace<LIVE> {
    const RECEIVING: Receiving = if LIVE {
        Receiving::Live
    } else {
        Receiving::InPlace
    };

    #[inline(always)]
    fn add_to(_: &mut Survey) {}
}

/// [`PlainCall`] or [`DeviceCall`].
pub trait CallKind {
    /// Which of them.
    const IS_DEVICE: bool;
    /// That of the callee.
    const RECEIVING: Receiving;
}

impl CallKind for PlainCall {
    const IS_DEVICE: bool = false;
    const RECEIVING: Receiving = Receiving::Copy;
}

impl<B: Summary> CallKind for DeviceCall<B> {
    const IS_DEVICE: bool = true;
    const RECEIVING: Receiving = B::RECEIVING;
}

/// The part of a summary for a call whose receiver is in a view. Lanes always pass a copy.
#[derive(Debug)]
pub struct OnElement<K>(pub CallSlot<K>);

impl<K: CallKind> Summary for OnElement<K>
where
    CallSlot<K>: Summary,
{
    fn add_to(survey: &mut Survey) {
        let mut callee = Survey::default();
        CallSlot::<K>::add_to(&mut callee);
        if matches!(K::RECEIVING, Receiving::Live) || callee.changes_a_receiver {
            survey.refuse_lanes(WhyNot {
                location: None,
                reason: "it calls a device method on an element that may change during the call",
            });
        }
    }
}
