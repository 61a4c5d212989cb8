//! Links between the pages.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{ROOT, pages};

fn links(text: &str) -> Vec<String> {
    let target = |event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.to_string())
        }
        _ => None,
    };
    let events = Parser::new_ext(text, Options::ENABLE_TABLES);
    events.filter_map(target).collect()
}

/// The headings' anchors, as GitHub makes them.
fn anchors(text: &str) -> BTreeSet<String> {
    let (mut anchors, mut words) = (BTreeSet::new(), String::new());
    for event in Parser::new(text) {
        match event {
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::Text(text) | Event::Code(text) => words.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                let mut anchor = words.to_lowercase().replace(' ', "-");
                anchor.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
                anchors.insert(anchor);
            }
            _ => {}
        }
    }
    anchors
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => page.to_owned(),
        _ => page.with_file_name(file),
    };
    target.exists()
        && (anchor.is_empty() || anchors(&fs::read_to_string(target).unwrap()).contains(anchor))
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_that_exist() {
    let readme = Path::new(ROOT).join("README.md");
    assert!(leads_somewhere(&readme, "docs/run.md#exit-status"));
    assert!(!leads_somewhere(&readme, "docs/run.md#exit-codes"));
    assert!(!leads_somewhere(&readme, "docs/running.md"));

    let mut broken = Vec::new();
    for (page, text) in pages() {
        for link in links(&text) {
            if !link.starts_with("https://") && !leads_somewhere(&page, &link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_leads_to_every_page() {
    let linked = links(&fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap());
    for (page, _) in pages() {
        let name = page.strip_prefix(ROOT).unwrap().display().to_string();
        assert!(name == "README.md" || linked.contains(&name), "{name}");
    }
}
