//! What the cases are made of.

#[macro_use]
mod macros;
mod value;

pub use value::{Particle, Thread, Uniform, Value};

host! {
    mod case;
    mod compare;
    mod device;
    mod sample;

    pub use case::{Case, Claim, cases};
    pub use compare::{Expected, accept, compare};
    pub use device::{Buffer, Cpu, Device, Launch};
    pub use sample::{Sample, Sampler, samples};
}
