//! How a kernel on a real device reports a fault.

use std::sync::Mutex;

use super::lock;
use crate::diagnostic::{Finding, FindingKind, ThreadId};
use crate::dim3::Dim3;
use crate::export::{Check, MESSAGE_WORDS, Phrase};

/// The `LaunchStatus` of `export/helpers/launch.cuh`.
#[derive(Default)]
#[repr(C)]
pub(super) struct Status {
    /// The kernel's number above that of its check, from 1; or 0 if nothing has failed.
    check: u64,
    words: [u64; MESSAGE_WORDS],
    block: [u32; 3],
    thread: [u32; 3],
    /// For the threads of one launch to talk through.
    signals: [u64; 2],
}

/// The name and the checks of each kernel that has been compiled, by its number.
static KERNELS: Mutex<Vec<(&str, Vec<Check>)>> = Mutex::new(Vec::new());

/// A number for a kernel that is about to be exported.
pub(super) fn number_kernel(name: &'static str) -> u32 {
    let mut kernels = lock(&KERNELS);
    kernels.push((name, Vec::new()));
    kernels.len() as u32 - 1
}

pub(super) fn note_checks(kernel: u32, checks: Vec<Check>) {
    lock(&KERNELS)[kernel as usize].1 = checks;
}

impl Status {
    /// The offset of the last field.
    pub const SIGNALS: usize = std::mem::offset_of!(Self, signals);

    pub fn fault(&self) -> Option<Finding> {
        let (kernel, check) = (
            (self.check >> 32) as usize,
            (self.check as u32).checked_sub(1)? as usize,
        );
        let kernels = lock(&KERNELS);
        let Some((name, check)) = kernels
            .get(kernel)
            .and_then(|(name, checks)| Some((name, checks.get(check)?)))
        else {
            return Some(
                Finding::new(FindingKind::Cuda, "a kernel wrote outside its buffers")
                    .help("run it with bounds checks"),
            );
        };
        let mut words = self.words.into_iter();
        let mut word = || words.next().unwrap_or(0);
        let phrase = |phrase: &Phrase| match phrase {
            Phrase::Text(text) => text.clone(),
            Phrase::Unsigned => word().to_string(),
            Phrase::Signed => word().cast_signed().to_string(),
            Phrase::Bool => (word() != 0).to_string(),
            Phrase::Single => (f64::from_bits(word()) as f32).to_string(),
            Phrase::Double => f64::from_bits(word()).to_string(),
        };
        let text: String = check.message.iter().map(phrase).collect();
        let message = match check.kind {
            FindingKind::Panic => format!("kernel `{name}` panicked: {text}"),
            FindingKind::Timeout => format!("kernel `{name}` {text}"),
            _ => format!("{text}, in kernel `{name}`"),
        };
        let position = |[x, y, z]: [u32; 3]| Dim3 {
            x: x as usize,
            y: y as usize,
            z: z as usize,
        };
        let who = ThreadId {
            block: position(self.block),
            thread: position(self.thread),
        };
        let finding = Finding::new(check.kind, message).at(
            &check.at.location,
            Some(who),
            format!("reached by {who}"),
        );
        Some(finding.help(match check.kind {
            FindingKind::Timeout => "check that its loops can end, or allow more time with `Gpu::timeout` or `KERNEL_TIMEOUT`",
            FindingKind::OutOfResources => "recurse less deeply, or write it as a loop with an array for a stack",
            _ => "run it checked on the virtual GPU, which says more",
        }))
    }
}
