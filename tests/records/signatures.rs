//! Signing with real keys.

use std::process::Command;

use super::{common::wait_until, *};

const AUDIT: &str = "audit --allowed-signers allowed";

/// Makes the key `name`, and returns its line for an allowed-signers file.
pub fn key(project: &Project, name: &str) -> String {
    let mut generate = Command::new("ssh-keygen");
    generate.args(["-q", "-t", "ed25519", "-N", "", "-C", "", "-f"]).arg(project.path(name));
    assert!(generate.status().unwrap().success());
    format!("{name}@example.invalid {}\n", project.read(&format!("{name}.pub")).trim())
}

fn with_key() -> Project {
    let project = Project::with(&small_at(1000));
    project.write("allowed", key(&project, "secret-key"));
    project
}

#[test]
fn a_signed_record_verifies_only_under_its_signers() {
    let project = with_key();
    project.foreword("freeze prereg/s.toml --sign secret-key").exits(0);
    project.edit("prereg/s.toml", "score > 0", "score > 1");
    project.foreword("amend prereg/s.toml --reason why --sign secret-key").exits(0);
    let mut run = project.command("run prereg/s.toml");
    Ran::of(run.env("FOREWORD_SIGNING_KEY", project.path("secret-key")).spawn().unwrap()).exits(0);
    project.foreword("withdraw prereg/s.toml --reason why --sign secret-key").exits(0);
    project.foreword(AUDIT).exits(0).says("signed by secret-key@example.invalid");
    assert!(files_in(&project.path("results")).values().all(|text| !text.contains("secret-key")));

    let signatures = files_in(&project.path("results/s/signatures"));
    let [(first, text), (second, _), ..] = Vec::from_iter(&signatures)[..] else {
        panic!("too few")
    };
    assert_ne!(first, second);
    project
        .write(&format!("results/s/signatures/{second}"), text)
        .foreword(AUDIT)
        .exits(7)
        .says(second)
        .says("1 finding");
    project.put("results/s/signatures", &signatures).write("allowed", key(&project, "stranger"));
    project.foreword(AUDIT).exits(7).says("5 findings");
    project.audit().exits(0).never_says("signed by");
    project.foreword("audit --allowed-signers absent").exits(2);
}

#[test]
fn an_unsigned_freeze_or_verdict_is_a_finding_only_when_signers_are_given() {
    let project = with_key();
    let mut run = project.command("run prereg/s.toml");
    Ran::of(run.env("FOREWORD_SIGNING_KEY", "").spawn().unwrap()).exits(0);
    project.audit().exits(0);
    project.foreword(AUDIT).exits(7).says("the freeze (event 2) is not signed").says("the verdict");
}

#[test]
fn a_key_that_cannot_sign_loses_nothing() {
    let project = with_key();
    project.foreword("run prereg/s.toml --sign absent").exits(2).says("absent");
    project.foreword("freeze prereg/s.toml --sign secret-key").exits(0);
    project.foreword("run prereg/s.toml --sign arm.sh").exits(2).says("cannot sign");
    project.foreword("run prereg/s.toml --sign secret-key").exits(0);
    assert_eq!(project.lines("calls.log").len(), 4);
    project.foreword(AUDIT).exits(0);
}

#[test]
fn a_stop_from_another_terminal_signs_the_verdict() {
    let project = with_key();
    project
        .write("arm.sh", ": > started; sleep 600\n")
        .foreword("freeze prereg/s.toml --sign secret-key")
        .exits(0);
    let run = project.spawn("run prereg/s.toml");
    wait_until("an arm has started", || project.path("started").exists());
    project.foreword("stop prereg/s.toml --reason enough --sign secret-key").exits(0);
    Ran::of(run).exits(3);
    project.foreword(AUDIT).exits(0);
}
