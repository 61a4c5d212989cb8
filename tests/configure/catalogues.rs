//! Reading catalogues, and refusing those with a mistake.

use super::*;

#[test]
fn the_first_catalogue_format_is_read_however_it_was_saved() {
    let bench = Bench::new();
    let clean = bench.json(&["--probes", &sample()], &[]);
    let found = &clean["capabilities"];
    assert_eq!(found.as_object().unwrap().len(), 4);
    assert_eq!(facts(&found["cbrt"]), json!(["yes", true, true]));
    assert_eq!(facts(&found["SEEK_NOWHERE"]), json!(["no", false, null]));

    for name in ["catalogue.toml", "large_offsets.c"] {
        let text = fs::read_to_string(Path::new(&sample()).with_file_name(name)).unwrap();
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        bench.write(&format!("utf16/{name}"), utf16);
        bench.write(&format!("bom/{name}"), &text);
        let comment: &[u8] = if name.ends_with(".c") {
            b"/* f\xfcr */"
        } else {
            b"# f\xfcr"
        };
        let unmarked = text.trim_start_matches('\u{feff}').as_bytes();
        bench.write(&format!("latin1/{name}"), [unmarked, comment].concat());
    }
    for catalogue in [
        "bom/catalogue.toml",
        "utf16/catalogue.toml",
        "latin1/catalogue.toml",
    ] {
        assert_eq!(bench.json(&["--probes", catalogue], &[]), clean);
    }
}

#[test]
fn a_probe_finds_headers_beside_its_catalogue() {
    let bench = Bench::new();
    bench.write("own.h", "int fsync(int);\n");
    let found = bench.function("gcc", "fsync", "#include \"own.h\"\n");
    assert_eq!(found["answer"], "yes");
}

#[test]
fn a_mistake_in_a_catalogue_is_placed_and_explained() {
    let bench = Bench::new();
    let probe = "[[probe]]\nname = 'f'\nkind = 'function'\n";
    let whole = format!("{probe}headers = ['a.h']\n");
    for (text, words) in [
        (
            format!("{probe}haeders = []"),
            &["bad.toml, line 4", "did you mean `headers`"][..],
        ),
        (
            probe.replace("function", "funtion"),
            &["line 3", "did you mean `function`"],
        ),
        ("[[probes]]".to_owned(), &["line 1", "did you mean `probe`"]),
        ("format = 2\nnew = true".to_owned(), &["format 2", "newer"]),
        (probe.to_owned(), &["neither `headers` nor `source`"]),
        (format!("{probe}source = 'gone.c'"), &["line 4", "gone.c"]),
        (whole.replace("'f'", "'f()'"), &["not a C identifier"]),
        (whole.replace("a.h", "<a.h>"), &["not the name of a header"]),
        (
            format!("{whole}no_op_on = ['plan9']"),
            &["plan9", "illumos"],
        ),
        (whole.repeat(2), &["line 5", "earlier probe"]),
        (whole.repeat(10_001), &["10001 probes", "10000"]),
        (String::new(), &["0 probes"]),
        (
            format!("{whole}needs = ['g']\n{}", whole.replace("'f'", "'gg'")),
            &["line 1", "did you mean `gg`"],
        ),
        (
            format!("{whole}needs = ['f']"),
            &["line 1", "circle: `f` needs `f`"],
        ),
        (
            ["'a'\nneeds = 'b'", "'b'\nneeds = 'c'", "'c'\nneeds = 'b'"]
                .map(|name| whole.replace("'f'", name))
                .concat(),
            &["bad.toml, line 6", "circle: `b` needs `c` needs `b`"],
        ),
        (
            format!("{whole}{}macro = 'HAVE_F'", whole.replace("'f'", "'g'")),
            &["line 5", "HAVE_F"],
        ),
        (
            format!("{whole}macro = 'A B'"),
            &["cannot be a macro's name"],
        ),
        (
            format!("{whole}code = ''\nsource = 'a.c'"),
            &["line 6", "both"],
        ),
        (
            format!("{whole}compile_only = 'yes'"),
            &["line 5", "true or false"],
        ),
        (format!("{whole}flags = ['-D\"']"), &["quote"]),
        (
            whole.replace("function", "member"),
            &["a dot", "struct stat.st_mtim"],
        ),
        (
            whole
                .replace("function", "sizeof")
                .replace("'f'", "'int); }'"),
            &["not a C type"],
        ),
        (
            whole.replace("function", "value").replace("'f'", "'1 /* '"),
            &["not a C constant"],
        ),
        (probe.replace("function", "flag"), &["not a compiler flag"]),
        (
            whole.replace("function", "type") + "search_libs = ['m']",
            &["for a function"],
        ),
        (format!("{whole}unless = 'f'"), &["circle", "`unless`"]),
        (
            format!("{whole}unless = 'g'"),
            &["line 1", "no probe has that name"],
        ),
        (
            format!("{whole}link_only = true\ncompile_only = true"),
            &["remove `link_only`"],
        ),
        (whole.replace("a.h", "a.h??"), &["not the name of a header"]),
        ("[[probe]\n".to_owned(), &["line 1"]),
        ("#".repeat(2 << 20), &["limit of 1"]),
    ] {
        bench.write("bad.toml", text);
        bench.refuses(&["--probes", "bad.toml"], 2, words);
    }
    bench.refuses(&["--probes", "absent.toml"], 2, &["absent.toml"]);
}
