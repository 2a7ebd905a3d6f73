//! One change to a finished record always shows, and a change of layout never does.

use std::collections::BTreeMap;

use foreword::stats::Mulberry32;

use super::*;

/// A record with one file's text replaced.
struct Change {
    what: String,
    file: String,
    text: String,
}

fn golden(name: &str) -> Files {
    let mut files = files_in(&golden::folder().join(name));
    files.retain(|name, _| !name.starts_with("signatures/"));
    files
}

/// A file's values, with a JSON Lines file as a list.
fn parsed(file: &str, text: &str) -> Option<Json> {
    match file.rsplit('.').next()? {
        "toml" => toml::from_str(text).ok(),
        "json" => text.parse().ok(),
        _ => text.lines().map(|line| line.parse::<Json>().ok()).collect(),
    }
}

fn written(file: &str, values: &Json) -> String {
    match (file.ends_with(".toml"), values) {
        (true, _) => toml::to_string(values).unwrap(),
        (_, Json::Array(lines)) => lines.iter().map(|line| format!("{line}\n")).collect(),
        _ => values.to_string(),
    }
}

/// The same values with other spacing, key order and line ends, and a byte-order mark.
pub fn reformatted(files: &Files) -> Files {
    fn reversed(value: &Json) -> Json {
        match value {
            Json::Object(fields) => {
                fields.iter().rev().map(|(key, own)| (key.clone(), reversed(own))).collect()
            }
            Json::Array(items) => items.iter().map(reversed).collect(),
            _ => value.clone(),
        }
    }
    let file = |(name, text): (&String, &String)| {
        let text = match parsed(name, text).as_ref().map(reversed) {
            None => return (name.clone(), text.clone()),
            Some(Json::Array(lines)) => {
                lines.iter().map(|line| format!("{line:#}").replace('\n', " ") + "\n").collect()
            }
            Some(values) if name.ends_with(".toml") => {
                format!("# tidied\n{}", written(name, &values))
            }
            Some(values) => written(name, &values),
        };
        (name.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n")))
    };
    files.iter().map(file).collect()
}

/// The pointer to each value that holds no other, under its class: its event, and its path with no indexes.
fn leaves(value: &Json, pointer: String, class: String, found: &mut BTreeMap<String, Vec<String>>) {
    match value {
        Json::Object(fields) if !fields.is_empty() => {
            let event = value["event"].as_str().unwrap_or_default();
            for (key, own) in fields {
                let step = key.replace('~', "~0").replace('/', "~1");
                leaves(own, format!("{pointer}/{step}"), format!("{class}{event}/{key}"), found);
            }
        }
        Json::Array(items) if !items.is_empty() => {
            for (index, own) in items.iter().enumerate() {
                leaves(own, format!("{pointer}/{index}"), format!("{class}/"), found);
            }
        }
        _ => found.entry(class).or_default().push(pointer),
    }
}

/// The least change of the value's own kind, and a wild one.
fn replacements(value: &Json, random: &mut Mulberry32) -> [Json; 2] {
    let least = match value {
        Json::Bool(flag) => (!flag).into(),
        Json::Number(number) => match number.as_i64() {
            Some(whole) => (whole + 1).into(),
            None => number.as_f64().unwrap().next_up().into(),
        },
        Json::String(text) => {
            let mut letters: Vec<char> = text.chars().collect();
            let last = letters.pop();
            String::from_iter(letters.into_iter().chain([if last == Some('0') {
                '1'
            } else {
                '0'
            }]))
            .into()
        }
        _ => 0.into(),
    };
    let wild: [Json; 6] = [
        (-1).into(),
        9_000_000_000_000_000_u64.into(),
        1e300.into(),
        "".into(),
        0.into(),
        [0].into(),
    ];
    let wild: Vec<_> = wild
        .into_iter()
        .filter(|wild| wild.as_f64().map_or(wild != value, |wild| Some(wild) != value.as_f64()))
        .collect();
    [least, wild[random.next_u32() as usize % wild.len()].clone()]
}

/// Audits a copy of the record for each change, all in one command. A change must alarm it exactly
/// when it changes what the file parses to.
fn assert_judged(files: &Files, changes: &[Change]) {
    let project = Project::empty();
    for (index, change) in changes.iter().enumerate() {
        project
            .put(&format!("{index:05}"), files)
            .write(&format!("{index:05}/{}", change.file), &change.text);
    }
    let ran = project.foreword("audit . --json").exits(7);
    assert!(!ran.stderr.contains("panicked"), "{}", ran.stderr.split("\n\n").next().unwrap());
    let records = ran.json()["records"].take();
    assert_eq!(records.as_array().unwrap().len(), changes.len());
    for (index, Change { what, file, text }) in changes.iter().enumerate() {
        let same = parsed(file, text) == parsed(file, &files[file]);
        assert_eq!(records[index]["clean"], same, "{file}: {what}");
    }
}

#[test]
fn a_change_to_any_class_of_value_is_found() {
    let (mut random, mut classes) = (Mulberry32::new(1), BTreeMap::new());
    for files in ["sequential", "stopped", "files"].map(golden) {
        let mut changes = Vec::new();
        for (file, text) in &files {
            let (values, mut found) = (parsed(file, text).unwrap(), BTreeMap::new());
            leaves(&values, String::new(), file.clone(), &mut found);
            found.retain(|class, _| classes.insert(class.clone(), ()).is_none());
            for pointers in found.values() {
                let pointer = &pointers[random.next_u32() as usize % pointers.len()];
                for replacement in replacements(values.pointer(pointer).unwrap(), &mut random) {
                    let (what, mut changed) =
                        (format!("{pointer} = {replacement}"), values.clone());
                    *changed.pointer_mut(pointer).unwrap() = replacement;
                    changes.push(Change {
                        what,
                        file: file.clone(),
                        text: written(file, &changed),
                    });
                }
            }
        }
        assert_judged(&files, &changes);
    }
    assert!(classes.len() > 300, "{}", classes.len());
}

#[test]
fn removing_or_swapping_any_line_is_found() {
    let (files, mut random, mut changes) = (golden("sequential"), Mulberry32::new(2), Vec::new());
    for (file, text) in &files {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        for line in 0..lines.len() {
            let other = (line + 1 + random.next_u32() as usize % (lines.len() - 1)) % lines.len();
            let (mut fewer, mut swapped) = (lines.clone(), lines.clone());
            fewer.remove(line);
            swapped.swap(line, other);
            for (what, lines) in [
                (format!("without line {line}"), fewer),
                (format!("lines {line} and {other}"), swapped),
            ] {
                changes.push(Change { what, file: file.clone(), text: lines.concat() });
            }
        }
    }
    assert_judged(&files, &changes);
}

#[test]
fn removing_or_adding_a_file_is_found() {
    let files = golden("sequential");
    for file in files.keys() {
        Project::empty().put("r", &files).remove(&format!("r/{file}")).foreword("audit r").exits(7);
    }
    Project::empty()
        .put("r", &files)
        .write("r/rows/main/other.jsonl", "{}\n")
        .foreword("audit r")
        .exits(7);
}

#[test]
fn reformatting_never_alarms() {
    for files in ["sequential", "stopped", "files"].map(golden) {
        let tidied = reformatted(&files);
        assert!(files.iter().all(|(name, text)| tidied[name] != *text));
        Project::empty().put("r", &tidied).foreword("audit r").exits(0);
    }
}

/// Were it taken for blank, a resumed run would count it as an event, and cut the last real one.
#[test]
fn a_line_of_no_break_spaces_is_no_event() {
    let (project, log) = (Project::finished(&small_at(0)), "results/s/log.jsonl");
    project.write(log, project.read(log).replacen('\n', "\n\u{a0}\n", 1));
    project.audit().exits(7).says("this is not an event");
}
