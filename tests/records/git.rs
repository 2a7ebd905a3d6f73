//! Records against git's history. Clones have no journal, so there only git can tell.

use super::*;

const LOG: &str = "results/s/log.jsonl";

/// A repository with the freeze in one commit, and the verdict in the next.
fn published() -> Project {
    let project = Project::repository();
    project.write("prereg/s.toml", small_at(1000)).foreword("freeze prereg/s.toml").exits(0);
    project.commit().run().exits(0);
    project.commit();
    project
}

/// Runs a study in each of two clones, and merges the one into the other.
fn merged([ours, theirs]: [(&str, u64); 2], options: &str) -> Project {
    let origin = Project::repository();
    let clones = [ours, theirs].map(|(name, start)| {
        let clone = origin.cloned("");
        clone.attempt(name, &small_at(start)).exits(0);
        clone.commit().cloned("")
    });
    let [ours, theirs] = clones;
    ours.git(&format!("pull -q --no-rebase --no-edit {options} '{}'", theirs.root().display()));
    ours
}

#[test]
fn unrelated_studies_merge_without_conflict() {
    let project = merged([("a", 1000), ("b", 2000)], "");
    assert_eq!(project.audit().exits(0).json()["records"].as_array().unwrap().len(), 2);
    project.foreword("check").exits(0);
}

#[test]
fn merged_studies_on_the_same_seeds_are_both_named_until_one_is_withdrawn() {
    let project = merged([("a", 1000), ("b", 1002)], "");
    let clash = "studies `a` and `b` both opened seeds 1002 to 1003";
    project.audit().exits(7).says(clash);
    project.foreword("audit results/a").exits(7).says(clash);
    project.foreword("check").exits(4).says(clash);
    project.foreword("withdraw prereg/b.toml --reason overlap").exits(0);
    project.audit().exits(0).says(clash);
    project.foreword("check").exits(0).says(clash);
}

#[test]
fn a_merge_cannot_drop_a_record() {
    merged([("a", 1000), ("b", 2000)], "-s ours")
        .audit()
        .exits(7)
        .says("results/b")
        .says("removed");
    merged([("a", 1000), ("a", 2000)], "-s ours").audit().exits(7).says("rewritten");
}

#[test]
fn a_removed_record_is_named_until_it_is_restored() {
    let clone = published().cloned("");
    clone.remove("results").audit().exits(7).says("results/s").says("has been removed");
    clone.remove("prereg").commit().audit().exits(7).says("has been removed");
    clone.foreword("audit results/s").exits(7).says("has been removed");
    clone.git("revert --no-edit HEAD");
    clone.audit().exits(0);
}

#[test]
fn a_record_rewritten_whole_is_named() {
    let clone = published().cloned("");
    let other = Project::finished(&small_at(1000));
    clone.remove("results").put("results/s", &files_in(&other.path("results/s")));
    for _ in 0..2 {
        assert_eq!(
            clone.audit().exits(7).says("rewritten since commit").finding(LOG, "hash")["line"],
            1
        );
        clone.write("note", clone.git("rev-parse HEAD")).commit();
    }
}

#[test]
fn a_log_cut_back_to_its_freeze_is_named() {
    let clone = published().cloned("");
    let events = clone.lines(LOG).len();
    clone.remove("results").git("checkout -q HEAD~1 -- results");
    let finding = clone.commit().audit().exits(7).finding(LOG, "the number of events");
    assert_eq!([&finding["recorded"], &finding["expected"]], [3, events]);
}

#[test]
fn files_committed_without_their_log_still_bind() {
    for file in ["prereg.toml", "verdict.json", "rows/main/a.jsonl"] {
        let (first, project) = (Project::finished(&small_at(1000)), Project::repository());
        let path = format!("results/s/{file}");
        project.write(&path, first.read(&path)).commit().remove("results");
        project.attempt("s", &small_at(2000)).exits(0);
        project.audit().exits(7).says(&path).says("has changed since commit");
        project.commit().audit().exits(7).says(&path);
    }
}

#[test]
fn an_edit_that_was_committed_and_undone_is_a_note() {
    let project = published();
    project.edit("results/s/verdict.json", "\"pass\"", "\"fail\"").commit().audit().exits(7);
    project.git("revert --no-edit HEAD");
    project.audit().exits(0).says("has been restored");
}

#[test]
fn amendments_and_reformatting_are_no_rewrite() {
    let project = Project::repository();
    project.write("prereg/s.toml", small_at(1000)).foreword("freeze prereg/s.toml").exits(0);
    project.commit().edit("prereg/s.toml", "score > 0", "score > 1");
    project.foreword("amend prereg/s.toml --reason stricter").exits(0);
    project.commit().run().exits(0);
    project
        .commit()
        .put("results/s", &tampering::reformatted(&files_in(&project.path("results/s"))));
    project.audit().exits(0).never_says("note:");
    project.commit().audit().exits(0).never_says("note:");
}

#[test]
fn a_clone_with_autocrlf_is_clean() {
    let clone = published().cloned("--config core.autocrlf=true");
    assert!(clone.read(LOG).contains("\r\n") && clone.read("prereg/s.toml").contains("\r\n"));
    clone.audit().exits(0);
    clone.foreword("check").exits(0);
}

#[test]
fn it_says_when_the_freeze_was_committed() {
    let when = |project: &Project| {
        project.audit().exits(0).json()["records"][0]["freeze_committed"].take()
    };
    let project = published();
    assert_eq!(when(&project), "before_run");
    assert_eq!(
        project.audit().json()["records"][0]["freeze_commit"],
        project.git("rev-parse HEAD~1").trim()
    );
    let shallow = project.cloned("--depth 1");
    assert_eq!(when(&shallow), Json::Null);
    shallow.audit().says("this clone is shallow");

    let late = Project::finished(&small_at(1000));
    assert_eq!(when(&late), Json::Null);
    late.git("init -q");
    assert_eq!(when(&late), "never");
    assert_eq!(when(late.commit()), "with_verdict");

    let midway = Project::repository();
    midway
        .write("arm.sh", format!("[ -e mended ] || exit 1\n{ARM}"))
        .attempt("s", &small_at(1000))
        .exits(6);
    midway.commit().write("mended", "").run().exits(0);
    assert_eq!(when(midway.commit()), "before_verdict");
}

#[test]
fn other_branches_older_checkouts_and_the_stash_are_no_alarm() {
    let project = published();
    for commit in ["main~1", "main~2"] {
        project.git(&format!("checkout -q {commit}"));
        project.audit().exits(0).says("another commit or worktree");
        project.foreword("check").exits(0);
    }
    project.git("checkout -q main");
    project.attempt("t", &small_at(2000)).exits(0);
    project.git("stash -q --include-untracked");
    project.audit().exits(0);
    project.git("stash drop -q");
    project.audit().exits(7).says("`t`");
}

#[test]
fn a_record_dropped_by_rewriting_git_is_still_in_the_journal() {
    let project = published();
    project.git("reset -q --hard HEAD~1");
    project.audit().exits(7).says("the log has been cut");
    project.run().exits(4).says("behind the journal");
}

#[test]
fn a_project_in_a_folder_of_its_repository_has_its_own_history() {
    let project = Project::repository();
    for folder in ["one [1]", "two"] {
        project
            .write(&format!("{folder}/arm.sh"), ARM)
            .write(&format!("{folder}/prereg/s.toml"), small_at(1000));
        project.foreword(&format!("run '{folder}/prereg/s.toml'")).exits(0);
    }
    let clone = project.commit().cloned("");
    clone.remove("one [1]/results").foreword("audit two").exits(0);
    clone.foreword("audit 'one [1]'").exits(7).says("has been removed");
}

#[test]
fn without_the_git_program_the_audit_says_what_it_skipped() {
    let project = published();
    let ran = Ran::of(project.command("audit").env("PATH", "").spawn().unwrap());
    ran.exits(0).says("git's history was not checked");
}

#[test]
fn a_cut_that_was_never_committed_is_named_under_either_kind_of_object_name() {
    for format in ["sha1", "sha256"] {
        let origin = Project::finished(&small_at(1000));
        origin.git(&format!("init -q --object-format={format}"));
        let clone = origin.commit().cloned("");
        clone.audit().exits(0);
        let lines = clone.lines(LOG);
        clone.write(LOG, lines[..lines.len() - 1].join("\n") + "\n");
        clone.remove("results/s/verdict.json").audit().exits(7).says("has been cut since commit");
    }
}

#[test]
fn a_log_that_is_checked_out_is_not_unpacked() {
    let project = published();
    let lose = |revision: &str| {
        let blob = project.git(&format!("rev-parse {revision}:{LOG}"));
        project.remove(&format!(".git/objects/{}/{}", &blob[..2], blob[2..].trim()));
    };
    lose("HEAD");
    project.audit().exits(0).never_says("not checked");
    lose("HEAD~");
    project.audit().exits(0).says("not checked");
}
