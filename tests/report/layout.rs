//! Pages in Chromium: no text may overlap, be cut off or leave the window.

use std::path::Path;

use serde_json::{Value, json};

use super::browser::Browser;
use super::desk::Desk;
use super::records;
use crate::common::*;

/// Opens every fold, and lists what is wrong.
const FAULTS: &str = include_str!("layout.js");

/// The last is A4 within its margins.
const MEDIA: [(u32, &str); 5] = [
    (320, "screen"),
    (390, "screen"),
    (768, "screen"),
    (1280, "screen"),
    (688, "print"),
];

pub fn assert_sound(browser: &mut Browser, page: &Path) {
    browser.open(page);
    let mut faults = Vec::new();
    for (width, medium) in MEDIA {
        browser.emulate(width, medium, "light");
        let found = browser.evaluate(FAULTS);
        let found = found.as_array().unwrap().iter();
        faults.extend(found.map(|fault| format!("{medium} at {width}: {fault}")));
    }
    assert!(faults.is_empty(), "{page:?}\n{}", faults.join("\n"));
    assert_eq!(browser.complaints(), [&Value::Null; 0], "{page:?}");
}

#[test]
fn no_text_overlaps_or_is_cut_off_on_phones_desks_or_paper() {
    if !has_tool("chromium") {
        return;
    }
    let (desk, mut browser) = (Desk::new(), Browser::start());
    let good = desk.real_record(&["--time", "3s"]);
    let (failed, interrupted) = (records::failed(&good), records::interrupted(&good));
    let (platform, in_memory) = (desk.platform(), desk.record_of_memory());
    let mut long_label = records::sample("made-up/macos.json");
    long_label["label"] = json!("x86_64_unknown_linux_gnu.build_0123456789.db.example.internal");
    let merged = [
        &good,
        &in_memory,
        &failed,
        &interrupted,
        &platform,
        &long_label,
    ];
    let pages = [
        ("merged", merged.map(Value::clone).to_vec()),
        ("good", vec![good]),
        ("in-memory", vec![in_memory]),
        ("unsafe", vec![records::sample("made-up/unsafe.json")]),
        ("failed", vec![failed]),
        ("interrupted", vec![interrupted]),
        ("platform", vec![platform]),
        ("confirm", vec![records::sample("made-up/confirm.json")]),
        ("power-cuts", vec![records::sample("power-cuts-1.json")]),
        ("minimal", vec![records::minimal()]),
        ("large", vec![records::measured(24, 20)]),
        ("twenty", records::twenty_platforms()),
    ];
    for (name, records) in pages {
        let page = desk.save(&format!("{name}.html"), desk.draw(&records, &[]));
        assert_sound(&mut browser, &page);
        let embedded = "JSON.parse(document.getElementById('records').textContent).length";
        assert_eq!(browser.evaluate(embedded), records.len());
    }

    let mut colours = |media, scheme| {
        browser.emulate(1280, media, scheme);
        browser.evaluate(
            "var style = getComputedStyle(document.body); [style.color, style.backgroundColor]",
        )
    };
    assert_ne!(colours("screen", "dark"), colours("screen", "light"));
    assert_eq!(colours("print", "dark"), colours("screen", "light"));
}

#[test]
fn each_kind_of_fault_is_noticed() {
    if !has_tool("chromium") {
        return;
    }
    let (desk, mut browser) = (Desk::new(), Browser::start());
    browser.emulate(390, "screen", "light");
    for (page, fault) in [
        ("<p>one<p style='margin-top: -2em'>two", "overlaps"),
        (
            "<svg><text y=20>one</text><text x=5 y=22>two</text></svg>",
            "overlaps",
        ),
        (
            "<p style='width: 2em; overflow: hidden'>unbreakable",
            "is cut off",
        ),
        (
            "<details><p style='margin-left: 380px'>folded</details>",
            "is cut off",
        ),
        ("<p style='width: 2000px'>wide", "wider than the window"),
        (
            "<div class=scroll style='overflow: auto'><table width=900><tr><td>a<td>15.1 ms</table></div>",
            "half hidden",
        ),
    ] {
        browser.open(&desk.save("faulty.html", page));
        let found = browser.evaluate(FAULTS).to_string();
        assert!(found.contains(fault), "{page}: {found}");
    }
    browser.open(&desk.save(
        "faulty.html",
        "<img src=missing.png><script>throw 1</script>",
    ));
    assert!(browser.complaints().len() >= 2);
}

/// A tick's place and length depend on what was measured, so the longest must fit anywhere.
#[test]
fn a_long_label_at_either_end_of_an_axis_stays_on_the_page() {
    if !has_tool("chromium") {
        return;
    }
    let (desk, mut browser) = (Desk::new(), Browser::start());
    let page = desk.draw(&[records::measured(24, 20)], &[]);
    browser.open(&desk.save("page.html", page));
    let labels_added = browser.evaluate(
        "document.querySelectorAll('details').forEach(fold => fold.open = true);
        document.querySelectorAll('.axis').forEach(axis => axis.innerHTML =
            '<text x=0% y=14>250,000</text><text x=100% y=14>250,000</text>');
        document.querySelectorAll('.plot text').forEach(label => label.textContent = '250,000');
        ['.ruler text', '.plot > svg:first-child text'].map(kind => !!document.querySelector(kind))",
    );
    assert_eq!(labels_added, json!([true, true]));
    let cut_off = "[...document.querySelectorAll('.axis text, .plot text')]
        .map(label => label.getBoundingClientRect())
        .filter(box => box.left < 0 || box.right > document.documentElement.clientWidth).length";
    for (width, media) in [(320, "screen"), (768, "screen"), (688, "print")] {
        browser.emulate(width, media, "light");
        assert_eq!(browser.evaluate(cut_off), 0, "{media} at {width}");
    }
}
