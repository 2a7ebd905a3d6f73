use foreword::rows::read_items;

use super::*;

fn items(name: &str, text: &str, id: Option<&str>) -> Result<String, String> {
    let items = with_file(name, text, |path| read_items(path, id))?;
    Ok(items.iter().map(|(item, row)| format!("{item}{}", json(row))).collect::<Vec<_>>().join(" "))
}

#[test]
fn a_list_has_one_id_a_line() {
    let text = "\u{feff}# held out\r\n007\r\n\r\na b; touch x\r\n#1, {x} \r\n";
    assert_eq!(items("a.txt", text, None).unwrap(), "007{} a b; touch x{} #1, {x}{}");
    assert_eq!(items("a.json", "[\"q1\",\n 16]", None).unwrap(), "q1{} 16{}");
}

#[test]
fn the_id_column_is_named_or_usual_or_first() {
    let text = ",name,id,n\n0,a,b,1\n";
    assert_eq!(items("a.csv", text, Some("n")).unwrap(), r#"1{"id":"b","name":"a"}"#);
    assert_eq!(items("a.csv", text, Some("absent")).unwrap(), r#"b{"n":1,"name":"a"}"#);
    assert_eq!(items("a.CSV", "Tasks\n\n,name\n0,a\n1,b\n", None).unwrap(), "a{} b{}");
    assert_eq!(items("a.tsv", "id\tItem\nx\ty\n", None).unwrap(), r#"y{"id":"x"}"#);
    assert_eq!(
        items("a.jsonl", "{\"z\": 1, \"a\": true, \"d\": {}}\n", None).unwrap(),
        r#"1{"a":true}"#
    );
    assert_eq!(items("a.json", "[{\"doc\": {\"id\": 4}}]", Some("doc.id")).unwrap(), "4{}");
}

#[test]
fn attributes_reach_a_command_as_they_were_written() {
    let prompt = "x".repeat(1000);
    let read = items("a.csv", &format!("item,code,prompt,python\nq,007,{prompt},3.10\n"), None);
    assert_eq!(read.unwrap(), format!(r#"q{{"code":"007","prompt":"{prompt}","python":"3.10"}}"#));
}

#[test]
fn no_item_is_lost_or_doubled_in_silence() {
    assert_refused(items("a.txt", "a\nb\na\n", None), &["a.txt:3:", "line 1"]);
    assert_refused(items("a.json", "[\"a\",\n\"a\"]", None), &["a.json:2:", "line 1"]);
    assert_refused(items("a.csv", "alien,7127.7\namidar,1719.5\n", None), &["header row"]);
    assert_eq!(items("a.csv", "path\na/b c\nd/e f\n", None).unwrap(), "a/b c{} d/e f{}");
    assert_refused(items("a.csv", "q1\nq2\n", None), &["header row"]);
    assert_refused(
        items("a.csv", "task,language\na,en\nb,id\nc,fr\n", None),
        &["a.csv:3:", "row above"],
    );
    assert_refused(items("a.csv", "item,n\n,1\n", None), &["a.csv:2:", "empty"]);
    assert_refused(items("a.csv", "item\n\"a\nb\"\n", None), &["a.csv:2:", "line break"]);
    assert_refused(items("a.txt", "\n", None), &["no rows"]);
}
