//! A kernel's argument as data, so that every side can be given the same ones.

use kernel_runtime::{DeviceBuffer, Error, float4};

/// Where buffers live.
pub trait Memory {
    type Buffer<T>;
}

pub enum Host {}

impl Memory for Host {
    type Buffer<T> = Vec<T>;
}

pub enum Device {}

impl Memory for Device {
    type Buffer<T> = DeviceBuffer<T>;
}

pub enum Argument<M: Memory> {
    Float(f32),
    Uint(u32),
    /// A `usize` in Rust, and a `uint` in OpenCL.
    Length(usize),
    Bytes(M::Buffer<u8>),
    Uints(M::Buffer<u32>),
    Floats(M::Buffer<f32>),
    Float4s(M::Buffer<float4>),
}

/// The argument with `$copy` in place of its buffer, if it has one.
macro_rules! with_buffer {
    ($argument:expr, $buffer:ident => $copy:expr) => {
        match $argument {
            Argument::Float(value) => Argument::Float(*value),
            Argument::Uint(value) => Argument::Uint(*value),
            Argument::Length(value) => Argument::Length(*value),
            Argument::Bytes($buffer) => Argument::Bytes($copy),
            Argument::Uints($buffer) => Argument::Uints($copy),
            Argument::Floats($buffer) => Argument::Floats($copy),
            Argument::Float4s($buffer) => Argument::Float4s($copy),
        }
    };
}

impl Clone for Argument<Host> {
    fn clone(&self) -> Self {
        with_buffer!(self, buffer => buffer.clone())
    }
}

impl Argument<Host> {
    pub fn to_device(&self) -> Result<Argument<Device>, Error> {
        Ok(with_buffer!(self, buffer => DeviceBuffer::from_slice(buffer)?))
    }
}

impl Argument<Device> {
    pub fn to_host(&self) -> Result<Argument<Host>, Error> {
        Ok(with_buffer!(self, buffer => buffer.to_vec()?))
    }
}
