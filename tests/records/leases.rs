//! Who may open which units.

use serde_json::json;

use super::*;

#[test]
fn of_twenty_overlapping_studies_started_at_once_one_wins() {
    let project = Project::repository();
    for index in 0..20 {
        let study = small(&format!("seeds = {{ start = {}, count = 24 }}", 100 + index));
        project.write(&format!("prereg/s{index}.toml"), study);
    }
    let runs: Vec<_> = (0..20).map(|at| project.spawn(&format!("run prereg/s{at}.toml"))).collect();
    let mut codes: Vec<_> = runs.into_iter().map(|run| Ran::of(run).code.unwrap()).collect();
    codes.sort_unstable();
    assert_eq!(codes, [vec![0], vec![4; 19]].concat());
    assert_eq!(project.lines("calls.log").len(), 24);
    assert_eq!(project.audit().exits(0).json()["records"].as_array().unwrap().len(), 1);
}

#[test]
fn seeds_stay_spent_under_a_new_name_and_after_a_deletion() {
    for project in [Project::with(""), Project::repository()] {
        project.attempt("s", &small_at(1000)).exits(0);
        let copy = project.attempt("copy", &small_at(1002)).exits(4);
        copy.says("seeds 1002 to 1003, already opened by study `s`").says("free from start = 2000");
        project.remove("results").run().exits(4).says("another record of `s`");
        project.attempt("copy", &small_at(1002)).exits(4);
        assert_eq!(project.lines("calls.log").len(), 4);
        assert!(!project.path("results").exists());
    }
}

#[test]
fn seeds_stay_spent_in_a_clone_that_deletes_or_rewinds_their_record() {
    let origin = Project::repository();
    origin.write("prereg/s.toml", small_at(1000)).foreword("freeze prereg/s.toml").exits(0);
    origin.commit().run().exits(0);
    let clone = origin.commit().cloned("");
    clone.remove("results").run().exits(4).says("already opened");
    clone.commit().run().exits(4).says("already opened");
    clone.foreword("seeds").exits(0).says("seeds 1000 to 1003 s opened, confirm");
    clone.git("checkout -q HEAD~2 -- results");
    clone.run().exits(4).says("behind");
    assert!(!clone.path("calls.log").exists());
}

#[test]
fn a_project_that_adopts_git_keeps_its_journal() {
    let project = Project::finished(&small_at(1000));
    project.remove("results").git("init -q");
    project.run().exits(4).says("already opened");
}

#[test]
fn worktrees_share_their_openings() {
    let (project, other) = (Project::repository(), Project::empty());
    project.git(&format!("worktree add -q -b other '{}'", other.root().display()));
    other.attempt("theirs", &small_at(1000)).exits(0);
    project.attempt("ours", &small_at(1000)).exits(4).says("study `theirs`");
    project.audit().exits(0).says("another commit or worktree");
    other.remove("results");
    project.audit().exits(7).says("`theirs`").says("deleted");
}

#[test]
fn a_lease_of_a_billion_seeds_is_one_range() {
    let lease = "\n[lease]\nseeds = { start = 0, count = 1_000_000_000 }\n";
    let project = Project::finished(&(small_at(1000) + lease));
    assert!(project.read("results/s/log.jsonl").len() < 20_000);
    project.attempt("inside", &small_at(999_999_998)).exits(4).says("leased by study `s`");
    project
        .attempt(
            "wider",
            &(small_at(1 << 40) + &lease.replace("1_000_000_000", "2_000_000_000_000")),
        )
        .exits(4)
        .says("[lease] holds");
    let next = project
        .remove("prereg/inside.toml")
        .remove("prereg/wider.toml")
        .foreword("seeds next 4 --json");
    assert_eq!(next.json(), json!({ "space": "default", "start": 1_000_000_000, "count": 4 }));
    project.attempt("beside", &small_at(1_000_000_000)).exits(0);
    let own = small_at(1 << 41) + "\n[lease]\nseeds = { start = 5_000_000_000, count = 9 }\n";
    project.attempt("astray", &own).exits(4).says("outside the study's own [lease]");
}

#[test]
fn a_stride_leases_every_seed_between() {
    let project = Project::finished(&small("seeds = { start = 1000, count = 4, stride = 10 }"));
    project.attempt("between", &small("seeds = [1039]")).exits(4).says("seed 1039");
    project.attempt("after", &small("seeds = [1040]")).exits(0);
}

#[test]
fn reuse_and_spaces_are_allowed_and_shown() {
    let project = Project::finished(&small_at(1000));
    let again =
        project.attempt("again", &(small_at(1000) + "reuse = \"a rerun\"\n")).exits(0).json();
    assert_eq!([&again["evidence"], &again["reuse"]], ["reused", "a rerun"]);
    let apart = project.attempt("apart", &(small_at(1000) + "space = \"chess\"\n")).exits(0).json();
    assert_eq!([&apart["evidence"], &apart["space"]], ["fresh", "chess"]);
    project.audit().exits(0);
    project.foreword("check").exits(0);
    let map = project.foreword("seeds --space default --json").exits(0).json();
    let holding = |holder, reuse| json!({ "holder": holder, "state": "opened", "role": "confirm", "reuse": reuse, "units": { "seeds": [{ "start": 1000, "count": 4 }] } });
    assert_eq!(
        map,
        json!({ "spaces": { "default": [holding("again", true), holding("s", false)] } })
    );
    project
        .foreword("seeds next 4 --space go")
        .exits(0)
        .says("seeds = { start = 1000, count = 4 }");
}

#[test]
fn nothing_excuses_a_study_confirming_on_its_own_pilot() {
    let reused = "start = 1000, count = 48 }\nreuse = \"please\"";
    let project = Project::with(STUDY);
    project.foreword("plan prereg/s.toml").exits(0);
    project.edit("prereg/s.toml", "start = 2000, count = 48 }", reused).run().exits(4);
    project.edit("prereg/s.toml", "start = 1000, count = 16", "start = 5000, count = 16");
    project.run().exits(4).says("which this study has opened in a pilot cohort");
}

#[test]
fn a_reuse_after_the_freeze_spoils_only_a_design_that_then_changes() {
    let project = Project::with(&small_at(1000));
    project.foreword("freeze prereg/s.toml").exits(0);
    project.attempt("peek", &(small_at(1000) + "reuse = \"a look\"\n")).exits(0);
    project.edit("prereg/s.toml", "score > 0", "score > 1");
    project
        .foreword("amend prereg/s.toml --reason informed")
        .exits(4)
        .says("opened by study `peek`");
    project.edit("prereg/s.toml", "score > 1", "score > 0").run().exits(0);
    project.audit().exits(0);
}

#[test]
fn items_are_spent_in_a_space_named_after_their_file() {
    let items = |file: &str| small(&format!("items = \"{file}\"")).replace("{seed}", "{item}");
    let project = Project::with(&items("test.txt"));
    project.write("test.txt", "1\n2\n").write("dev.txt", "1\n2\n").run().exits(0);
    project.attempt("same", &items("test.txt")).exits(4).says("items \"1\", \"2\"");
    assert_eq!(project.attempt("other", &items("dev.txt")).exits(0).json()["space"], "dev");
}

#[test]
fn a_bank_opens_only_to_the_pins_that_passed() {
    let project = Project::with(&small_at(1000));
    project.write("foreword.toml", "[banks.final]\nseeds = { start = 9000, count = 1000 }\n");
    let last = headed("requires = \"s\"", &small_at(9000));
    project.attempt("last", &small_at(9000)).exits(4).says("protected bank `final`");
    project.foreword("check").exits(4).says("protected bank `final`");
    project.attempt("last", &last).exits(4).says("requires `s`, which has no record");
    project.foreword("check").exits(0).says("requires `s`");
    project.run().exits(0);
    project
        .attempt("last", &(last.clone() + "reuse = \"again\"\n"))
        .exits(4)
        .says("never opens for reuse");
    project
        .attempt("last", &last.replace("{seed} 5", "{seed} 6"))
        .exits(4)
        .says("does not have the pins");
    project
        .write("arm.sh", format!("{ARM}# tuned\n"))
        .attempt("last", &last)
        .exits(4)
        .says("does not have the pins");
    project.write("arm.sh", ARM).attempt("last", &last).exits(0);
    project.foreword("seeds").exits(0).says("seeds 9000 to 9999 final protected bank 1,000");
    project.foreword("seeds next 8000").exits(0).says("start = 10000");
    project.audit().exits(0);
}

#[test]
fn a_record_kept_outside_spends_nothing_and_is_not_missed() {
    let (project, outside) = (Project::with(&small_at(1000)), Project::empty());
    let run = format!("run prereg/s.toml --results '{}'", outside.root().display());
    project.foreword(&run).exits(4).says("cannot spend fresh units");
    for units in ["seeds = [1, 2]\nreuse = \"a gate\"", "count = 3"] {
        project.write("prereg/s.toml", small(units).replace("{seed}", "7"));
        project.foreword(&run).exits(0);
        outside.foreword("audit s").exits(0);
        outside.remove("s");
        project.audit().exits(0).never_says("note:");
    }
    assert!(!project.path("results").exists());
}

#[test]
fn seeds_next_avoids_drafts_that_have_not_run() {
    let project = Project::with(STUDY);
    project.foreword("seeds").exits(0).says("No unit is leased or opened.");
    project.foreword("seeds next 64").exits(0).says("start = 3000");
    project.foreword("seeds next 0").exits(2);
    project.foreword("seeds next 9007199254740991").exits(4);
    assert!(!project.path(".foreword").exists());
}

/// A mount without locks is played by a library whose `flock` fails as NFS's does.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn without_locks_nothing_is_written() {
    let project = Project::with(&small_at(1000));
    project.write(
        "shim.c",
        "#include <errno.h>\nint flock(int f, int o) { errno = ENOLCK; return -1; }\n",
    );
    let mut compile = std::process::Command::new("cc");
    compile.args(["-shared", "-fPIC", "-o", "shim.so", "shim.c"]).current_dir(project.root());
    assert!(compile.status().unwrap().success());
    let mut run = project.command("run prereg/s.toml");
    Ran::of(run.env("LD_PRELOAD", project.path("shim.so")).spawn().unwrap())
        .exits(2)
        .says("cannot lock");
    assert!(!project.path("results").exists() && !project.path("calls.log").exists());
    project.run().exits(0);
}
