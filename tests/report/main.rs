//! `report`, through the binary.

mod browser;
#[path = "../common/mod.rs"]
mod common;
mod gallery;

use common::{Project, STUDY, edited};
use foreword::number::readable;
use gallery::MARKUP;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::Value as Json;

fn page(project: &Project, format: &str) -> String {
    project.foreword(&format!("report prereg/s.toml --format {format} --output -")).exits(0).stdout
}

#[track_caller]
fn says(page: &str, phrases: &[&str]) {
    phrases
        .iter()
        .for_each(|phrase| assert!(page.contains(phrase), "{phrase:?} is not in:\n{page}"));
}

fn verdict(project: &Project) -> Json {
    serde_json::from_str(&project.read("results/s/verdict.json")).unwrap()
}

fn number(value: &Json) -> String {
    readable(value.as_f64().unwrap())
}

#[test]
fn a_pass_gives_the_verdicts_numbers_in_both_formats() {
    let project = gallery::pass();
    let verdict = verdict(&project);
    let gain = &verdict["estimates"]["gain"];
    let bounds = format!("{} to {}", number(&gain["lower"]), number(&gain["upper"]));
    for format in ["html", "md"] {
        let page = page(&project, format);
        says(&page, &["Pass", "New outscores base.", "fresh", &bounds, &number(&gain["floor"])]);
        says(
            &page,
            &["foreword audit results/s", verdict["hashes"]["rows"].as_str().unwrap(), "Hall"],
        );
        assert!(!page.contains(project.root().to_str().unwrap()));
    }
}

#[test]
fn html_goes_beside_the_record_and_leaves_it_clean() {
    let project = gallery::pass();
    let said = project
        .foreword("report prereg/s.toml --json")
        .exits(0)
        .says("Wrote: results/s/report.html")
        .json();
    assert_eq!((&said["state"], &said["path"]), (&"pass".into(), &"results/s/report.html".into()));
    assert_eq!(
        project.read("results/s/report.html"),
        project.foreword("report results/s -o -").exits(0).stdout
    );
    project.foreword("report prereg/s.toml --format md").exits(0).says("# Is new ahead?");
    project.foreword("report prereg/s.toml -o out/s.md").exits(0);
    assert!(project.read("out/s.md").starts_with("# Is new ahead?"));
    for kept in ["results/s/log.jsonl", "results/s/rows/main/new.jsonl", "prereg/s.toml"] {
        project
            .foreword(&format!("report prereg/s.toml -o {kept}"))
            .exits(2)
            .says("take the place");
    }
    project.foreword("report prereg").exits(2).says("there is no record");
    project.foreword("report prereg/other.toml").exits(2).says("there is no file");
    project.foreword("audit").exits(0);
    project.run().exits(0);
}

#[test]
fn an_edited_record_has_no_report() {
    let project = gallery::fail();
    project.edit("results/s/verdict.json", "\"outcome\": \"fail\"", "\"outcome\": \"pass\"");
    project.foreword("report prereg/s.toml").exits(7).says("foreword audit results/s");
    assert!(!project.path("results/s/report.html").exists());
}

#[test]
fn an_edited_study_is_reported_as_it_was_frozen() {
    let project = gallery::pass();
    project.edit("prereg/s.toml", "New outscores base.", "New cures all.");
    let page = page(&project, "md");
    says(&page, &["New outscores base.", "has been edited since"]);
    assert!(!page.contains("cures"));
}

#[test]
fn each_state_says_what_it_means() {
    let cases: [(Project, &[&str]); 9] = [
        (gallery::fail(), &["**Fail.**", "rule out a true `gain` of 25 or more"]),
        (
            gallery::inconclusive(),
            &["**Inconclusive.**", "not evidence of no effect", "would settle it"],
        ),
        (gallery::exploratory(), &["**Exploratory.**", "confirms nothing"]),
        (gallery::invalid(), &["**Invalid.**", "did not meet `half_ok`", "test nothing"]),
        (
            gallery::stopped(),
            &["**Stopped.**", "the queue closed", "47 of 48", "| seed 2047 | `new` |"],
        ),
        (
            gallery::withdrawn(),
            &["**Withdrawn.**", "(pass) no longer stands", "the scorer had a bug"],
        ),
        (gallery::superseded(), &["**Superseded.**", "`later` replaces this one"]),
        (gallery::frozen(), &["**Frozen.**", "0 of 48"]),
        (Project::with(STUDY), &["**Draft.**", "passes if `lower(gain) > 0`"]),
    ];
    cases.iter().for_each(|(project, phrases)| says(&page(project, "md"), phrases));
}

#[test]
fn a_refusals_curve_is_what_the_gate_would_say_at_each_size() {
    let project = gallery::refused();
    let page = page(&project, "md");
    let needed = &project.run().json()["units_needed"];
    says(&page, &["**Refused.**", "48 units cannot", &format!("it would take {}", number(needed))]);
    let (_, curve) = page.split_once("| Units | Floor |\n| --- | --: |\n").unwrap();
    let (units, floor) =
        curve.lines().nth(3).unwrap().trim_matches(['|', ' ']).split_once(" | ").unwrap();
    project.edit("prereg/s.toml", "count = 48", &format!("count = {units}"));
    assert_eq!(
        number(&project.foreword("plan prereg/s.toml --json").json()["estimates"]["gain"]["floor"]),
        floor
    );

    let unpiloted =
        Project::with(&edited(STUDY, "target_effect = 25", "target_effect = 25\nmin_sd = 500"));
    says(&self::page(&unpiloted, "md"), &["**Refused.**", "`min_sd` alone", "| Units | Floor |"]);
}

/// Two runs that differ only in their effect must have the same page, but for times and hashes.
#[test]
fn a_running_study_shows_nothing_of_its_effect() {
    let projects = [0, 700].map(gallery::running);
    let rows = projects.each_ref().map(|project| project.read("results/s/rows/main/new.jsonl"));
    assert_ne!(
        rows[0].lines().next().unwrap().split("\"score\"").nth(1),
        rows[1].lines().next().unwrap().split("\"score\"").nth(1)
    );
    for format in ["html", "md"] {
        let [without, with] = projects.each_ref().map(|project| {
            let page = page(project, format);
            says(&page, &["Running", "47 of 48"]);
            assert!(!page.contains("status 9"), "an arm's failure is shown");
            page.split(['\n', '<', '|'])
                .filter(|piece| !is_timing_or_hash(piece))
                .map(String::from)
                .collect::<Vec<_>>()
        });
        assert_eq!(without, with);
    }
}

fn is_timing_or_hash(piece: &str) -> bool {
    let text = piece.rsplit('>').next().unwrap().trim();
    text.parse::<jiff::civil::DateTime>().is_ok()
        || ["UTC", "sha256:", "on one job", "90% range"].iter().any(|mark| piece.contains(mark))
}

#[test]
fn the_looks_end_at_the_verdict_and_the_timeline_hides_nothing() {
    let project = gallery::eventful();
    let (page, verdict) = (page(&project, "md"), verdict(&project));
    let (taken, gain) =
        (verdict["looks"]["taken"].as_u64().unwrap(), &verdict["estimates"]["gain"]);
    assert!((2..10).contains(&taken));
    let figures = ["n", "value", "lower", "upper"].map(|key| number(&gain[key])).join(" | ");
    says(&page, &["| Look 1 | 32 |", &format!("| Look {taken} | {figures} |"), "biased"]);
    assert!(!page.contains(&format!("Look {}", taken + 1)));
    says(
        &page,
        &[
            "refused a design of 48 units",
            "`cohorts.main.seeds.count` from 48 to 320",
            "state a limitation",
            "- One machine.",
        ],
    );
}

#[test]
fn strata_show_the_bounds_that_were_judged() {
    let project = gallery::awkward();
    let (page, verdict) = (page(&project, "md"), verdict(&project));
    let checks = verdict["hypotheses"]["everywhere"]["checks"].as_array().unwrap();
    let strata: Vec<_> = checks
        .iter()
        .filter(|check| check["stratum"].as_str().is_some_and(|label| !label.contains('<')))
        .collect();
    assert_eq!(strata.len(), 4);
    for check in strata {
        let start = format!("| {} | 40 |", check["stratum"].as_str().unwrap());
        let lower: f64 =
            check["observed"].as_str().unwrap().split(' ').next().unwrap().parse().unwrap();
        assert_eq!(
            page.lines()
                .find(|line| line.starts_with(&start))
                .unwrap()
                .split(" | ")
                .nth(3)
                .unwrap(),
            readable(lower)
        );
    }
    says(&page, &["No bounds: a sample's min or max", "**Value:** none", "**Value:** 1.00000003"]);
}

#[test]
#[ignore = "runs a study of 100,000 units"]
fn a_page_does_not_grow_with_its_cohort() {
    let project = gallery::sized(100_000);
    let page = page(&project, "html");
    says(&page, &["100,000 of 100,000"]);
    assert!(page.len() < 50_000, "{} bytes", page.len());
}

#[test]
fn a_plot_has_only_the_thresholds_nearest_the_target() {
    let rule =
        |at| format!("[hypotheses.over_{at}]\nprimary = false\npass = \"lower(gain) > {at}\"\n");
    let project = Project::with(&format!("{STUDY}{}", String::from_iter((1..=40).map(rule))));
    project.run().exits(0);
    let page = page(&project, "html");
    let drawn = (0..=40).filter(|at| page.contains(&format!(">threshold {at}<")));
    assert_eq!(Vec::from_iter(drawn), Vec::from_iter(21..=28));
}

#[test]
fn a_users_text_stays_text_in_markdown() {
    let texts = [
        MARKUP,
        "- [ ] ![x](y) __a__ ~~b~~ $c$ \\ ``` <!-- #",
        "1. a\n\n# b\n---\n::error::c ##[error]d",
        "@someone fixes #12 at https://example.invalid/a|b :tada:",
    ];
    let read = |text: &str| {
        let page = page(&gallery::marked_up(text), "md");
        assert!(
            page.lines().all(|line| !line.trim_start().starts_with("::") && !line.contains("##["))
        );
        let (mut shape, mut words, mut prose) = (Vec::new(), String::new(), String::new());
        let page = page.split_once("<details><summary>The study").unwrap().0;
        for event in Parser::new_ext(page, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::Text(text) => {
                    [&mut words, &mut prose].into_iter().for_each(|all| all.push_str(&text))
                }
                Event::Code(code) => words.push_str(&code),
                Event::Start(Tag::Heading { level, .. }) => shape.push(level.to_string()),
                other => shape.push(format!("{other:?}")),
            }
        }
        (shape, words, prose)
    };
    let (plain, ..) = read("plain");
    for text in texts {
        let (shape, words, prose) = read(text);
        assert_eq!(shape, plain, "{text:?}");
        let flat = text.split_whitespace().collect::<Vec<_>>().join(" ");
        // The title, claim, next step, notes and limitation; then ids, which are quoted.
        assert!(words.matches(&flat).count() >= 5, "{text:?} in {words}");
        assert!(["@someone", "#12", "://", ":tada:"].iter().all(|live| !prose.contains(live)));
    }
}

#[test]
fn a_users_text_stays_text_in_html() {
    let page =
        page(&gallery::marked_up(&format!("{MARKUP}\n::error::x ##[y] \u{1b}[2J\u{202e}")), "html");
    for live in ["<img", "<script", "\n::", "##[", "\u{1b}", "\u{202e}"] {
        assert!(!page.contains(live), "{live:?}");
    }
    says(&page, &["<h1>&lt;img src=x", "item &quot;0&lt;img"]);
}

#[test]
fn the_index_lists_every_study_without_reading_a_row() {
    let project = gallery::superseded();
    project
        .write("prereg/a b.toml", STUDY)
        .write("prereg/weak.toml", edited(&edited(STUDY, "start = ", "start = 5"), "= 25", "= 1"));
    project.foreword("run prereg/weak.toml").exits(4);
    project.foreword("report prereg/s.toml").exits(0);
    project.foreword("report 'prereg/a b.toml'").exits(0);
    std::fs::remove_dir_all(project.path("results/s/rows")).unwrap();
    let listed = project.foreword("report --json").exits(0).says("results/index.html").json();
    let states: Vec<_> = listed["studies"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| own["state"].as_str().unwrap())
        .collect();
    assert_eq!(states, ["draft", "frozen", "superseded", "refused"]);
    says(
        &project.read("results/index.html"),
        &["href=\"s/report.html\"", "href=\"a%20b/report.html\"", "Is new ahead?"],
    );
    project
        .foreword("report --format md")
        .exits(0)
        .says("| seeds 2000 to 2047 | s | opened, confirm | 48 |")
        .says("| seeds 12000 to 12047 | later | leased | 48 |");
    Project::empty().foreword("report --format md").exits(0).says("There is no study yet");
}
