//! The examples on the CPU model.

use ptx_examples::{EXAMPLES, Machine};

#[test]
fn examples_agree_with_plain_rust() {
    for example in EXAMPLES {
        (example.run)(&Machine::Cpu, 10_000).unwrap_or_else(|error| panic!("{}: {error}", example.name));
    }
}
