//! Which files an arm pins, and what a watch on them notices.

use std::{
    fs::{self, File},
    os::unix::fs::symlink,
    path::Path,
    time::SystemTime,
};

use foreword::{
    digest::Digest,
    pins::{Changed, Stir, Watch, collect, matching},
};
use tempfile::TempDir;

fn project(files: &[&str]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    files.iter().for_each(|name| write(root.path(), name, name));
    root
}

fn write(root: &Path, name: &str, content: &str) {
    let path = root.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().copied().map(String::from).collect()
}

fn pinned(root: &TempDir, words: &[&str], inputs: Option<&[&str]>) -> Vec<String> {
    collect(root.path(), &strings(words), inputs.map(strings).as_deref())
        .unwrap()
        .into_keys()
        .collect()
}

#[test]
fn a_file_is_pinned_however_a_word_names_it() {
    let root = project(&["conf/a b.yaml", "other.yaml"]);
    let absolute = root.path().join("conf/a b.yaml");
    let words = [
        "conf/a b.yaml",
        "./conf//a b.yaml",
        "--config=conf/a b.yaml",
        "-fconf/a b.yaml",
        "@conf/a b.yaml",
        "x:conf/a b.yaml",
        "conf/../conf/a b.yaml",
        absolute.to_str().unwrap(),
    ];
    for word in words {
        assert_eq!(pinned(&root, &["sim", word], None), ["conf/a b.yaml"], "{word}");
    }
    let files = collect(root.path(), &strings(&["other.yaml"]), None).unwrap();
    assert_eq!(files["other.yaml"], Digest::of_bytes(b"other.yaml"));
}

#[test]
fn files_outside_the_project_and_folders_are_not_pinned() {
    let outer = project(&["outside.py", "root/data/a.txt"]);
    let outside = outer.path().join("outside.py");
    let words = strings(&["../outside.py", outside.to_str().unwrap(), "data", ""]);
    assert!(collect(&outer.path().join("root"), &words, None).unwrap().is_empty());
    let refused = matching(&outer.path().join("root"), &strings(&["../*.py"])).unwrap_err();
    assert!(refused.to_string().contains("outside the project"));
}

#[test]
fn a_shell_string_is_searched_except_for_what_it_writes() {
    let root = project(&["sim/play", "in put.txt", "log.txt", "sum.jq"]);
    let script = "(cd sim&&./play)<'in put.txt' 2>>log.txt|jq -f sum.jq;";
    assert_eq!(
        pinned(&root, &["/bin/bash", "-ec", script], None),
        ["in put.txt", "sim/play", "sum.jq"]
    );
}

#[test]
fn a_python_module_is_a_script() {
    let root =
        project(&["src/pkg/__init__.py", "src/pkg/util.py", "src/pkg/cli/run.py", "setup.py"]);
    let all = ["src/pkg/__init__.py", "src/pkg/cli/run.py", "src/pkg/util.py"];
    assert_eq!(pinned(&root, &["python3", "-m", "pkg.cli.run"], None), all);
    assert!(pinned(&root, &["python3", "-m", "pytest"], None).is_empty());
}

#[test]
fn a_script_pins_its_helpers_and_nothing_foreign() {
    let root = project(&[
        "sim/play.py",
        "sim/lib/helper.py",
        "sim/notes.md",
        "sim/.cache/x.py",
        "sim/scratch/x.py",
        "sim/env/pyvenv.cfg",
        "sim/env/x.py",
        "other/x.py",
        "results/a/x.py",
        "top.py",
    ]);
    write(root.path(), ".gitignore", "scratch/\n");
    symlink("..", root.path().join("sim/lib/loop")).unwrap();
    symlink("gone", root.path().join("sim/broken.py")).unwrap();
    assert_eq!(
        pinned(&root, &["python3", "sim/play.py"], None),
        ["sim/lib/helper.py", "sim/play.py"]
    );
    assert_eq!(
        pinned(&root, &["top.py"], None),
        ["other/x.py", "sim/lib/helper.py", "sim/play.py", "top.py"]
    );
    assert_eq!(pinned(&root, &["sim/play.py"], Some(&[])), ["sim/play.py"]);

    write(root.path(), "sim/scratch/y.py", "");
    assert_eq!(
        pinned(&root, &["sim/scratch/x.py"], None),
        ["sim/scratch/x.py", "sim/scratch/y.py"]
    );
}

#[test]
fn a_shebang_makes_a_script_and_a_config_is_none() {
    let root = project(&["bin/helper.py", "bin/a.toml", "bin/b.toml"]);
    write(root.path(), "bin/play", "#!/usr/bin/env python3.11\n");
    assert_eq!(
        pinned(&root, &["bin/play", "bin/a.toml"], None),
        ["bin/a.toml", "bin/helper.py", "bin/play"]
    );
}

#[test]
fn a_linked_script_pins_the_helpers_beside_its_target() {
    let root = project(&["v1/play.py", "v1/helper.py", "bin/x"]);
    symlink("../v1/play.py", root.path().join("bin/play.py")).unwrap();
    assert_eq!(
        pinned(&root, &["bin/play.py"], None),
        ["bin/play.py", "v1/helper.py", "v1/play.py"]
    );
}

#[test]
fn a_link_out_of_the_project_is_followed_to_a_package_but_not_to_data() {
    let (root, outside) = (project(&["play.py"]), project(&["lib/__init__.py", "data/load.py"]));
    for name in ["lib", "data"] {
        symlink(outside.path().join(name), root.path().join(name)).unwrap();
    }
    assert_eq!(pinned(&root, &["play.py"], None), ["lib/__init__.py", "play.py"]);
    assert_eq!(pinned(&root, &[], Some(&["data"])), ["data/load.py"]);
}

#[test]
fn inputs_reach_ignored_files_but_not_generated_ones() {
    let root = project(&[
        "data/a.bin",
        "data/deep/b.bin",
        "data/__pycache__/c.bin",
        "results/x/d.bin",
        ".git/e.bin",
    ]);
    write(root.path(), ".gitignore", "data/\n");
    symlink("..", root.path().join("data/deep/loop")).unwrap();
    for pattern in ["data", "data/", "./data/**", "**/*.bin", "."] {
        assert_eq!(
            pinned(&root, &[], Some(&[pattern])),
            ["data/a.bin", "data/deep/b.bin"],
            "{pattern}"
        );
    }
    assert_eq!(
        pinned(&root, &[], Some(&["data/*.bin", "results/x/d.bin"])),
        ["data/a.bin", "results/x/d.bin"]
    );
    let refused = matching(root.path(), &strings(&["data", "*.rs"])).unwrap_err();
    assert!(refused.to_string().contains("\"*.rs\", which matches no file"));
}

#[test]
fn a_watch_names_edits_and_reports_one_that_was_undone() {
    let root = project(&["a.py", "b.py"]);
    let files = collect(root.path(), &strings(&["a.py"]), None).unwrap();
    let mut watch = Watch::new(root.path(), &files).unwrap();
    assert_eq!(watch.check(), Ok(Stir::Still));

    // The same size and the same time of writing.
    let path = root.path().join("b.py");
    let set_written =
        |time| File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    let written = fs::metadata(&path).unwrap().modified().unwrap();
    write(root.path(), "b.py", "B.py");
    set_written(written);
    assert_eq!(watch.check(), Err(Changed { files: strings(&["b.py"]) }));
    assert!(Watch::new(root.path(), &files).is_err());

    write(root.path(), "b.py", "b.py");
    set_written(SystemTime::UNIX_EPOCH);
    assert_eq!(watch.check(), Ok(Stir::Touched("b.py".into())));
    assert_eq!(watch.check(), Ok(Stir::Still));

    fs::remove_file(root.path().join("a.py")).unwrap();
    assert_eq!(watch.check().unwrap_err().to_string(), "a.py changed since being pinned");
}
