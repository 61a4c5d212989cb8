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
fn opening_the_evidence_moves_no_card_sideways_and_not_its_own() {
    if !has_tool("chromium") {
        return;
    }
    let (_desk, mut browser) = open(&[records::minimal()], 1280);
    let moved = browser.evaluate(
        "var cards = [...document.querySelectorAll('.engine')];
        var places = (opened) => JSON.stringify(cards.map((card, place) => {
            const box = card.querySelector('summary').getBoundingClientRect();
            return [box.left, box.width, place <= opened ? box.top : 0];
        }));
        cards.map((card, opened) => {
            const before = places(opened);
            card.querySelector('details').open = true;
            return places(opened) != before;
        })",
    );
    assert_eq!(moved, json!(vec![false; 6]));
}

#[test]
fn the_names_of_a_long_tables_columns_stay_in_view() {
    if !has_tool("chromium") {
        return;
    }
    let (_desk, mut browser) = open(&[records::measured(48, 8)], 1280);
    for width in [1280, 390] {
        browser.emulate(width, "screen", "light");
        let seen = browser.evaluate(
            "document.querySelectorAll('details').forEach(fold => fold.open = true);
            var table = document.querySelector('details .tiled');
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
        "var table = document.querySelector('table');
        [table.querySelector('.danger').innerText, table.offsetWidth <= innerWidth]",
    );
    assert_eq!(seen, json!(["unsafe", true]));
}
