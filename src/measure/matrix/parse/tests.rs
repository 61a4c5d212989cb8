use super::*;
use crate::model::workloads::commit;
use proptest::prelude::*;

fn refusal(text: &str) -> String {
    let message = parse(text, "m.toml").unwrap_err().to_string();
    message.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn params(text: &str) -> Vec<Params> {
    parse(text, "m.toml")
        .unwrap()
        .cells
        .into_iter()
        .map(|cell| cell.params)
        .collect()
}

#[test]
fn left_out_keys_mean_every_method_and_the_usual_values() {
    let cells = params("[[group]]\nworkload = 'commit'");
    assert_eq!(cells.len(), Method::ALL.len());
    assert_eq!(
        (cells[0].text(commit::FILE), cells[0].number(commit::SIZE)),
        ("zero-filled", 8192)
    );
}

#[test]
fn spellings_of_one_cell_give_one_cell() {
    let text = "[[group]]\nmethod = ['O_DSYNC', 'Open_DataSync']\nsize = ['8k', '8kB', '8 KiB', 8192, 0x2000]\nFile = 'Zero_Filled'";
    assert_eq!(params(text), params("[[group]]\nmethod = 'open_datasync'"));
}

#[test]
fn a_misspelling_gets_its_line_and_the_nearest_name() {
    let key = refusal("[[group]]\nworkload = 'commit'\nmethd = 'fsync'");
    assert!(
        key.contains("m.toml, line 3") && key.contains("did you mean `method`"),
        "{key}"
    );
    let value = refusal("[[group]]\nmethod = [\n'fsync',\n'fdatasink']");
    assert!(
        value.contains("line 4") && value.contains("did you mean `fdatasync`"),
        "{value}"
    );
    assert!(refusal("[[groups]]").contains("did you mean `group`"));
}

#[test]
fn limits_are_named() {
    assert!(refusal("[[group]]\nwriters = 100000").contains("limit of 64"));
    assert!(refusal("[[group]]\nsize = '1TiB'").contains("limit of 16 MiB"));
    let sizes: Vec<u32> = (1..1000).collect();
    let huge = format!("[[group]]\nsize = {sizes:?}\nwrites = {sizes:?}\nlog_size = {sizes:?}");
    assert!(refusal(&huge).contains("limit of 10,000 cases"));
    assert!(refusal("format = 2\nnews = 1").contains("newer format 2"));
    assert!(refusal(&format!("group = {}", "[".repeat(100_000))).contains("line 1"));
}

#[test]
fn the_default_method_is_this_platforms() {
    let named = format!("[[group]]\nmethod = '{}'", crate::DEFAULT_METHOD);
    assert_eq!(params("[[group]]\nmethod = 'Default'"), params(&named));
}

#[test]
fn when_to_stop_and_how_much_to_write_are_read_or_refused_by_line() {
    let read = |head: &str| {
        let matrix = parse(&format!("{head}\n[[group]]"), "m.toml").unwrap();
        (matrix.until, matrix.write_budget)
    };
    assert_eq!(read(""), (Until::Precise, u64::MAX));
    assert_eq!(
        read("until = 'Settled'\nwrite_budget = '2 GiB'"),
        (Until::Settled, 2 << 30)
    );
    assert!(refusal("until = 'setled'\n[[group]]").contains("did you mean `settled`"));
    assert!(refusal("\nwrite_budget = 'lots'\n[[group]]").contains("line 2"));
}

proptest! {
    #![proptest_config(crate::support::testing::seeded())]

    #[test]
    fn a_group_is_the_cross_product_of_its_lists(
        sizes in prop::collection::btree_set(1..99_999u64, 1..6),
        writers in prop::collection::btree_set(1..=64u64, 1..6),
    ) {
        let list = |set: &BTreeSet<u64>| format!("{:?}", Vec::from_iter(set));
        let cells = params(&format!("[[group]]\nmethod='fsync'\nsize={}\nwriters={}", list(&sizes), list(&writers)));
        let found: BTreeSet<_> = cells.iter().map(|cell| (cell.number(commit::SIZE), cell.number(commit::WRITERS))).collect();
        prop_assert_eq!(found.len(), sizes.len() * writers.len());
        prop_assert!(found.iter().all(|(size, count)| sizes.contains(size) && writers.contains(count)));
    }

    #[test]
    fn a_damaged_matrix_loads_or_names_its_line(cut in 0..600usize, junk in "[ -~\n]{0,6}") {
        let mut text = crate::measure::matrix::built_in::text("quick", &crate::engines::matrices()).unwrap();
        text.insert_str(cut.min(text.len()), &junk);
        if let Err(failure) = parse(&text, "m.toml") {
            prop_assert!(failure.to_string().contains("m.toml, line "));
        }
    }
}
