//! The pages as Chromium lays them out. They stay in `target/tmp/reports`, to be looked at.

use std::{fs, path::Path, process::Command};

use serde_json::{Map, Value as Json};

use crate::{
    common::{Project, STUDY},
    gallery::{self, MARKUP},
    page,
};

const VIEWS: usize = 5;

/// What `probe.html` measured, for each page and each view of it.
fn measured(pages: &Map<String, Json>) -> Json {
    let folder = tempfile::tempdir().unwrap();
    let probe = folder.path().join("probe.html");
    let pages = serde_json::to_string(pages).unwrap().replace('<', "\\u003c");
    fs::write(&probe, include_str!("probe.html").replace("PAGES", &pages)).unwrap();
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    let output = chromium.arg("--dump-dom").arg(&probe).output().expect("chromium is on PATH");
    let dom = String::from_utf8(output.stdout).unwrap();
    let seen = dom.split_once("<pre id=\"seen\">").and_then(|(_, rest)| rest.split_once("</pre>"));
    let (seen, _) = seen.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    serde_json::from_str(seen).unwrap()
}

fn faults(seen: &Json) -> Vec<String> {
    let views = seen.as_array().unwrap();
    assert_eq!(views.len(), VIEWS);
    let of_view = |view: &Json| {
        let faults = view["faults"].as_array().unwrap().iter();
        faults.map(|fault| format!("{}: {fault}", view["view"])).collect::<Vec<_>>()
    };
    views.iter().flat_map(of_view).collect()
}

#[test]
#[ignore = "needs chromium on PATH"]
fn every_page_renders_with_no_label_overlapping_or_clipped() {
    let superseded = gallery::superseded();
    superseded.write("foreword.toml", "[banks.a_final_bank_of_seeds_that_is_kept_back]\nseeds = { start = 9007199254000000, count = 4096 }");
    let index = superseded.foreword("report --output -").exits(0).stdout;
    let studies = [
        ("pass", "Pass", 3, gallery::pass()),
        ("fail", "Fail", 3, gallery::fail()),
        ("inconclusive", "Inconclusive", 3, gallery::inconclusive()),
        ("refused", "Refused", 1, gallery::refused()),
        ("exploratory", "Exploratory", 2, gallery::exploratory()),
        ("invalid", "Invalid", 3, gallery::invalid()),
        ("stopped", "Stopped", 3, gallery::stopped()),
        ("withdrawn", "Withdrawn", 3, gallery::withdrawn()),
        ("superseded", "Superseded", 3, superseded),
        ("draft", "Draft", 0, Project::with(STUDY)),
        ("frozen", "Frozen", 1, gallery::frozen()),
        ("running", "Running", 1, gallery::running(30)),
        ("eventful", "Pass", 4, gallery::eventful()),
        ("awkward", "Pass", 22, gallery::awkward()),
        ("markup", "Pass", 3, gallery::marked_up(MARKUP)),
    ];
    let mut pages: Map<_, _> = studies
        .iter()
        .map(|(name, .., project)| (name.to_string(), page(project, "html").into()))
        .collect();
    pages.insert("index".into(), index.into());
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("reports");
    fs::create_dir_all(&kept).unwrap();
    for (name, html) in &pages {
        fs::write(kept.join(format!("{name}.html")), html.as_str().unwrap()).unwrap();
    }

    // The probe must be able to see each kind of fault.
    let spoilt = pages["pass"]
        .as_str()
        .unwrap()
        .replace("</style>", "svg text { font-size: 60px } h1 { width: 2000px }</style>");
    pages.insert("spoilt".into(), spoilt.into());
    let seen = measured(&pages);
    for kind in ["overlaps", "is clipped", "scrolls sideways"] {
        assert!(faults(&seen["spoilt"]).iter().any(|fault| fault.contains(kind)), "{kind}");
    }
    let found =
        pages.keys().filter(|name| *name != "spoilt").map(|name| (name, faults(&seen[name])));
    assert_eq!(found.filter(|(_, faults)| !faults.is_empty()).collect::<Vec<_>>(), []);

    for (name, outcome, plots, _) in &studies {
        for view in seen[name].as_array().unwrap() {
            assert_eq!(view["outcome"], *outcome, "{name}");
            assert_eq!(
                (&view["plots"], &view["figures"]),
                (&(*plots).into(), &(*plots).into()),
                "{name}"
            );
            assert_eq!(view["foreign"], 0, "{name}");
            assert_eq!(
                view["paper"] == "rgb(255, 255, 255)",
                view["view"]["scheme"] == "light",
                "{name}"
            );
        }
    }
    let marked = &seen["markup"][0];
    assert_eq!((&marked["title"], &marked["claim"]), (&MARKUP.into(), &MARKUP.into()));
    assert!(marked["glosses"].as_array().unwrap().contains(&format!("item \"0{MARKUP}\"").into()));
}
