//! Every public wrapper has a case, for each type that it is generic over.

use std::env;

use ptx_wrapper_cases::harness::{Claim, cases};

use crate::public_api::{API, Wrapper};

/// The type arguments at each place where `claim` names `path`.
fn mentions(claim: &Claim, path: &str) -> Vec<Vec<String>> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let source = claim.source.split_whitespace().collect::<Vec<_>>().join(" ");
    let source = source.replace(" ::", "::").replace(":: ", "::");
    let places = source.match_indices(path).map(|(at, _)| (&source[..at], &source[at + path.len()..]));
    let whole = places.filter(|(before, after)| !before.ends_with(is_word) && !after.starts_with(is_word));
    let arguments = |after: &str| {
        let inside = after.trim_start_matches([':', ' ']).strip_prefix('<').and_then(|rest| rest.split('(').next());
        let each = inside.into_iter().flat_map(|inside| inside.split(','));
        let each = each.map(|argument| argument.replace([' ', '>'], ""));
        each.map(|argument| if argument == "T" { claim.t.into() } else { argument }).collect()
    };
    whole.map(|(_, after)| arguments(after)).collect()
}

/// What `claims` leave uncovered of `wrapper`.
fn gaps(wrapper: &Wrapper, claims: &[&Claim]) -> Vec<String> {
    let in_claim = |claim| wrapper.paths.iter().flat_map(move |path| mentions(claim, path));
    let uses: Vec<_> = claims.iter().copied().flat_map(in_claim).collect();
    if uses.is_empty() {
        return vec![wrapper.paths[0].clone()];
    }
    let fits = |instance: &[String], arguments: &[String]| {
        let mut arguments = arguments.iter();
        instance.iter().all(|prefix| arguments.any(|argument| argument.starts_with(prefix)))
    };
    let missing = wrapper.instances.iter().filter(|instance| !uses.iter().any(|arguments| fits(instance, arguments)));
    missing.map(|instance| format!("{}<{}>", wrapper.paths[0], instance.join(", "))).collect()
}

#[test]
fn every_wrapper_has_a_case() {
    // rustdoc's format is unstable, and a change to it must not make this test pass for want of wrappers.
    let known = API.wrappers.iter().find(|wrapper| wrapper.paths == ["warp::warp_reduce"]).expect("rustdoc lists it");
    assert_eq!(known.instances.len(), 6, "rustdoc lists its types");

    let claims: Vec<_> = cases().into_iter().flat_map(|case| case.claims).collect();
    let filter = env::var("CASES").unwrap_or_default();
    let chosen = API.wrappers.iter().filter(|wrapper| wrapper.paths[0].contains(&filter));
    let gaps: Vec<_> = chosen.flat_map(|wrapper| gaps(wrapper, &claims)).collect();
    assert!(gaps.is_empty(), "these need a case in tests/wrappers/cases: {gaps:#?}");
}

#[test]
fn a_missing_wrapper_or_type_is_noticed() {
    let wrapper = Wrapper { paths: vec!["bits::bfe".into()], instances: vec![vec!["u32".into()], vec!["i64".into()]] };
    let gaps_of = |source, t| gaps(&wrapper, &[&Claim { source, t, instructions: "" }]);
    assert_eq!(gaps_of("bits::bfe_twice::<u32>(x)", "T"), ["bits::bfe"]);
    assert_eq!(gaps_of("bits::bfe::<T>(x, y as i64)", "u32"), ["bits::bfe<i64>"]);
    assert!(gaps_of("(bits::bfe::<u32>(x), bits :: bfe :: < T > (y))", "i64").is_empty());
}
