//! What a reader does with a page in Chromium: copying, opening folds and scrolling.

use serde_json::{Value, json};

use super::browser::Browser;
use super::desk::Desk;
use super::records;
use crate::common::*;

fn open(records: &[Value], width: u32) -> (Desk, Browser) {
    let (desk, mut browser) = (Desk::new(), Browser::start());
    browser.emulate(width, "screen", "light");
    browser.open(&desk.save("page.html", desk.draw(records, &[])));
    (desk, browser)
}

fn press(browser: &mut Browser, key: &str, code: u32, text: &str) {
    for kind in ["keyDown", "keyUp"] {
        let event =
            json!({ "type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text });
        browser.call("Input.dispatchKeyEvent", event);
    }
}

#[test]
fn the_keyboard_copies_a_card_with_the_title_of_its_section() {
    if !has_tool("chromium") {
        return;
    }
    let (_desk, mut browser) = open(&[records::minimal()], 1280);
    browser.evaluate("document.oncopy = () => window.copied = getSelection().toString(); 0");
    for (file, start) in [
        ("mysql.cnf", "[mysqld]\ninnodb_"),
        ("mariadb.cnf", "[mysqld]\ninnodb_"),
        ("rocksdb.ini", "[DBOptions]\nuse_fsync"),
    ] {
        browser.evaluate(&format!(
            "document.querySelector('[aria-label=\"Copy {file}\"]').closest('.engine').open = true"
        ));
        let has_reached_it = (0..30).any(|_| {
            press(&mut browser, "Tab", 9, "");
            browser.evaluate("document.activeElement.ariaLabel") == format!("Copy {file}")
        });
        assert!(has_reached_it, "{file}");
        press(&mut browser, "Enter", 13, "\r");
        let copied = browser.evaluate("window.copied");
        assert!(copied.as_str().unwrap().starts_with(start), "{copied}");
        assert_eq!(
            browser.evaluate("document.activeElement.textContent"),
            "Copied"
        );
    }
}

#[test]
fn one_engines_settings_are_open_at_a_time() {
    if !has_tool("chromium") {
        return;
    }
    let (_desk, mut browser) = open(&[records::minimal()], 1280);
    let opened = browser.evaluate(
        "var engines = [...document.querySelectorAll('.engine')];
        var opened = () => engines.flatMap((engine, place) => engine.open ? [place] : []);
        [opened(), (engines[3].querySelector('summary').click(), opened())]",
    );
    assert_eq!(opened, json!([[0], [3]]));
}

#[test]
fn the_chart_of_methods_is_on_the_first_screen() {
    if !has_tool("chromium") {
        return;
    }
    let (_desk, mut browser) = open(&[Desk::new().real_record(&["--time", "2s"])], 1280);
    let bottom = browser.evaluate(
        "document.querySelector('#methods .strips:last-of-type').getBoundingClientRect().bottom",
    );
    assert!(bottom.as_f64().unwrap() <= 800.0, "{bottom}");
}

#[test]
fn the_names_of_a_long_tables_columns_stay_in_view() {
    if !has_tool("chromium") {
        return;
    }
    let (_desk, mut browser) = open(&[records::measured(48, 8)], 1280);
    for (width, table) in [(1280, ".tiled"), (390, ".tall.wide table")] {
        browser.emulate(width, "screen", "light");
        browser.evaluate(&format!("var table = document.querySelector('{table}')"));
        let seen = browser.evaluate(
            "document.querySelectorAll('details').forEach(fold => fold.open = true);
            table.rows[table.rows.length - 1].scrollIntoView({ block: 'end' });
            var box = table.rows[0].cells[1].getBoundingClientRect();
            [table.offsetHeight > innerHeight, box.top >= 0 && box.bottom < innerHeight]",
        );
        assert_eq!(seen, json!([true, true]), "at {width}");
    }
}

#[test]
fn a_phone_shows_which_merged_record_is_unsafe_without_scrolling_sideways() {
    if !has_tool("chromium") {
        return;
    }
    let records = [records::minimal(), records::sample("made-up/unsafe.json")];
    let (_desk, mut browser) = open(&records, 390);
    let seen = browser.evaluate(
        "var table = document.querySelector('#verdicts table');
        [table.querySelector('.danger').innerText, table.offsetWidth <= innerWidth]",
    );
    assert_eq!(seen, json!(["unsafe", true]));
}
