//! The shell: the function that `#[kernel]` leaves in a kernel's place, which returns its definition.

/// The one parameter of a kernel's shell. Its name is the advice in rustc's error for a kernel
/// that is called like a function.
#[derive(Clone, Copy, Debug)]
pub struct StartKernelsWithTheLaunchMacro;

/// The same with a lifetime, which the shell's return type then takes for any that it leaves out.
pub type Start<'launch> = StartKernelsWithTheLaunchMacro;

/// What stands before the chevrons of a launch.
pub struct Launched<'k, K>(pub &'k K);

impl<K: Fn(StartKernelsWithTheLaunchMacro) -> D, D> Launched<'_, K> {
    /// Calls the shell.
    #[inline]
    pub fn definition(self) -> D {
        self.0(StartKernelsWithTheLaunchMacro)
    }
}

/// What method lookup falls back on for anything but a shell, so that rustc says this rather than
/// compare signatures.
pub trait NotAKernel: Sized {
    /// Doesn't compile. `D` stays unknown, so rustc reports nothing more of the launch.
    fn definition<D>(self) -> D
    where
        Self: IsAKernel,
    {
        unreachable!("the bound never holds")
    }
}

impl<K> NotAKernel for Launched<'_, K> {}

/// Implemented for nothing.
#[diagnostic::on_unimplemented(
    message = "this is not a kernel, so it can't be launched",
    label = "not a kernel",
    note = "put `#[kernel]` above the function"
)]
pub trait IsAKernel {}
