//! Whole blocks: whatever the tokens, the macro finishes without a panic, and what it accepts assembles.
//!
//! `ROUNDS=20` tries twenty times as many.

mod generate;
mod mutate;

use std::panic::{self, AssertUnwindSafe};

use fastrand::Rng;
use proc_macro2::TokenStream;
use ptx_agreement::{Job, Ptxas};
use ptx_expand::Machine;
use quote::quote;

/// Checks `body` and lowers it for both machines. Returns its PTX, or its errors.
fn expand(body: &TokenStream) -> Result<String, Vec<String>> {
    let target = "sm_90a".parse().ok();
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        for machine in [Machine::Cpu, Machine::Gpu(target)] {
            ptx_expand::ptx(quote!(runtime { #body }), machine);
        }
        ptx_expand::check(body.clone(), target).map(|block| block.to_ptx())
    }));
    let outcome = outcome.unwrap_or_else(|_| panic!("the macro panics on: {body}"));
    outcome.map_err(|errors| errors.into_iter().map(|error| error.message).collect())
}

fn seeded(count: u64) -> impl Iterator<Item = Rng> {
    let rounds = std::env::var("ROUNDS").map_or(1, |rounds| rounds.parse().expect("ROUNDS is a number"));
    (0..count * rounds).map(Rng::with_seed)
}

/// Takes blocks, each with its PTX.
fn assert_all_assemble(blocks: &[(TokenStream, String)]) {
    let jobs: Vec<Job<'_>> = blocks.iter().map(|(_, ptx)| Job::emitted(ptx, "sm_90a".parse().unwrap())).collect();
    let verdicts = blocks.iter().zip(Ptxas::find().assemble(&jobs));
    let mut failures: Vec<String> =
        verdicts.filter_map(|((body, ptx), verdict)| Some(format!("{}\n{body}\n{ptx}", verdict.err()?))).collect();
    failures.sort_by_key(String::len);
    assert!(
        failures.is_empty(),
        "ptxas refuses {} blocks; the shortest:\n{}",
        failures.len(),
        failures[..failures.len().min(5)].join("\n\n")
    );
}

fn valid_block(rng: &mut Rng) -> TokenStream {
    generate::block(rng).parse().expect("a block is Rust tokens")
}

#[test]
fn valid_blocks_are_accepted_and_assemble() {
    let lower = |mut rng: Rng| {
        let body = valid_block(&mut rng);
        let ptx = expand(&body).unwrap_or_else(|errors| panic!("{errors:#?}\n{body}"));
        (body, ptx)
    };
    assert_all_assemble(&seeded(500).map(lower).collect::<Vec<_>>());
}

#[test]
fn damaged_blocks_are_refused_or_assemble() {
    let (mut accepted, mut refused) = (Vec::new(), 0);
    for mut rng in seeded(3000) {
        let mut body = valid_block(&mut rng);
        for _ in 0..rng.usize(1..3) {
            body = mutate::mutate(&mut rng, body);
        }
        match expand(&body) {
            // The macro vouches for nothing in an unchecked instruction.
            Ok(_) if body.to_string().contains("unchecked") => {}
            Ok(ptx) => accepted.push((body, ptx)),
            Err(errors) => refused += usize::from(!errors.is_empty()),
        }
    }
    assert!(accepted.len() > 200 && refused > 1000, "{} accepted, {refused} refused", accepted.len());
    assert_all_assemble(&accepted);
}

#[test]
fn token_soup_is_refused_or_assembles() {
    let mut accepted = Vec::new();
    for mut rng in seeded(10_000) {
        // Soup alone seldom gets past its first word.
        let soup = mutate::soup(&mut rng, 3);
        let body = match rng.usize(..8) {
            0 => quote!(add.u32 a, b, #soup),
            1 => quote!(st.u32 [p #soup], a),
            2 => quote!(mov.b64 a, {b, #soup}),
            3 => quote!(.reg .u32 #soup),
            4 => quote!(for i in #soup { trap; }),
            5 => quote!(@#soup trap),
            6 => quote!(for i in 0..2 { neg.s32 a[#soup], b; }),
            _ => soup,
        };
        accepted.extend(expand(&body).ok().filter(|_| !body.to_string().contains("unchecked")).map(|ptx| (body, ptx)));
    }
    assert!(accepted.len() > 10, "{} accepted", accepted.len());
    assert_all_assemble(&accepted);
}
