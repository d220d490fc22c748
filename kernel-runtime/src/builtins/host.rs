//! What rustc says of a built-in outside a kernel or device function.

use std::marker::PhantomData;

/// Whoever calls a built-in. The lifetime keeps rustc from judging the bound before a call.
pub struct Caller<'a>(PhantomData<&'a ()>);

/// Implemented for nothing.
#[diagnostic::on_unimplemented(
    message = "this built-in works only inside a kernel or device function",
    label = "called from ordinary code",
    note = "put `#[device]` or `#[kernel]` above this function; if it has one, move the call out of the macro or nested function around it"
)]
pub trait KernelOrDeviceFunction {}

/// The parameter of `threadIdx` and its kin. Its name is the advice in rustc's error for
/// `threadIdx.x` in ordinary code, to which a bound would only add a second error.
pub enum UseOnlyInsideAKernelOrDeviceFunction {}
