//! The page that maps other libraries to ours names only items that exist.

use crate::public_api::API;

const PAGE: &str = include_str!("../../../../docs/equivalents.md");

#[test]
fn every_wrapper_on_the_page_exists() {
    let ours = PAGE.lines().filter_map(|row| row.strip_prefix('|')?.split('|').nth(1));
    // rustdoc's JSON leaves out the macros that a module exports again.
    let is_item = |code: &&str| code.contains("::") && !code.ends_with('!');
    let paths: Vec<_> = ours.flat_map(|cell| cell.split('`').skip(1).step_by(2)).filter(is_item).collect();
    assert!(paths.len() > 80, "the tables are read");
    let unknown: Vec<_> = paths.into_iter().filter(|path| !API.paths.contains(*path)).collect();
    assert!(unknown.is_empty(), "{unknown:#?}");
}

#[test]
fn what_orders_across_a_cluster_maps_to_wrappers_that_do() {
    let rows: Vec<_> =
        PAGE.lines().filter(|row| row.starts_with('|') && row.contains("with `scope_cluster`")).collect();
    assert!(
        matches!(rows[..], [arrive, wait] if arrive.contains("::arrive_remote_release`") && wait.contains("::wait_cluster`"))
    );
    assert!(!PAGE.lines().any(|row| row.starts_with('|') && row.contains("::arrive_remote`")));
}
