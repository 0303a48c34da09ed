//! The examples on a GPU.

use ptx_examples::{EXAMPLES, Machine};

#[test]
fn examples_agree_with_plain_rust_on_over_a_million_inputs() {
    let machine = Machine::gpu().unwrap();
    for example in EXAMPLES {
        let sample = (example.run)(&machine, 1_100_000).unwrap_or_else(|error| panic!("{}: {error}", example.name));
        println!("{} on {}: {sample}", example.name, machine.name());
    }
}
