//! Keeps `docs/instructions.md` current. `UPDATE_EXPECT=1` rewrites it.

const PAGE: &str = include_str!("../../../docs/instructions.md");
const MARK: &str = "<!-- The rest is generated: UPDATE_EXPECT=1 cargo test -p ptx-agreement --test page -->\n\n";

#[test]
fn the_page_lists_the_table() {
    let (head, _) = PAGE.split_once(MARK).expect("the page says where its generated part starts");
    let page = format!("{head}{MARK}{}", ptx_agreement::generated_page());
    expect_test::expect_file!["../../../docs/instructions.md"].assert_eq(&page);
}
