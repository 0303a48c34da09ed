//! Every operation on one thread's registers, as one type.

use super::bits::{Inputs, Outputs, Pure, Repack};
use super::carry::Carry;
use super::compare::{Compare, Select};
use super::float::{Approximate, Arithmetic, ClassTest, Convert};
use super::integer::Integer;
use super::logic::Logic;
use super::video::Video;

macro_rules! families {
    ($($family:ident)*) => {
        /// An operation on one thread's registers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum Compute {
            $($family($family),)*
        }

        impl Pure for Compute {
            fn apply(&self, inputs: Inputs) -> Outputs {
                // Through a trait object, so that an unoptimised build doesn't get one frame for all the families.
                let family: &dyn Pure = match self {
                    $(Self::$family(operation) => operation,)*
                };
                family.apply(inputs)
            }
        }
    };
}

families!(Repack Integer Carry Logic Compare Select Arithmetic Approximate ClassTest Convert Video);
