use super::*;
use crate::value::Value;

const ANSWER: &str = "print(json.dumps({'seed': seed, 'score': seed * 2}), flush=True)";

/// A Python worker that notes its start in `starts`, and runs `body` for each request.
fn worker(start_up: &str, body: &str) -> Program {
    let script = format!(
        "import json, os, sys, time\n\
         open('starts', 'a').write('x')\n\
         {start_up}\n\
         for line in sys.stdin:\n request = json.loads(line)\n seed = request.get('seed')\n {body}"
    );
    let mut program = program(Mode::Worker, &["python3", "-c", &script]);
    program.env.insert("PYTHONUNBUFFERED".into(), String::new());
    program
}

#[test]
fn one_worker_answers_more_than_its_pipes_hold() {
    let mut bench = Bench::new(worker("", &format!("print('x' * 99, file=sys.stderr); {ANSWER}")));
    let expected: Vec<_> = (0..20_000).map(|seed| (seed * 2).to_string()).collect();
    assert_eq!(bench.scores(0..20_000), expected);
    assert_eq!(bench.scores([4]), ["8"]);
    assert_eq!(bench.read("starts"), "x");
}

#[test]
fn a_death_a_hang_or_a_wrong_echo_fails_only_its_unit() {
    let body = format!(
        "open('asked', 'a').write(str(seed))\n \
         if seed == 2: os._exit(9)\n if seed == 4: time.sleep(600)\n if seed == 6: seed = 7\n {ANSWER}"
    );
    let mut program = worker("", &body);
    program.timeout = Some(Duration::from_secs(2));
    let mut bench = Bench::new(program);
    let (died, hung) = ("exited with code 9 before it answered", "timed out after 2s");
    let mistook = "was asked for seed 6 and answered for seed 7";
    assert_eq!(bench.scores(1..=7), ["2", died, "6", hung, "10", mistook, "14"]);
    assert!(bench.read("asked").starts_with("123456"));
    assert_eq!(bench.read("starts"), "xxxx");
}

#[test]
fn log_lines_are_not_answers() {
    let log = "print('hi'); print(json.dumps({'score': 0})); print(json.dumps({'seed': seed}))";
    let mut bench = Bench::new(worker("", &format!("{log}; {ANSWER}; {log}")));
    assert_eq!(bench.scores([1, 2]), ["2", "4"]);
}

#[test]
fn a_request_holds_the_attributes_and_a_command_that_varies_gets_its_own_worker() {
    let body = "print(json.dumps({'item': int(request['item']), \
                'score': request['task'] + sys.argv[1]}), flush=True)";
    let mut program = worker("", body);
    program.command.push("{task}".into());
    let mut bench = Bench::new(program);
    for task in ["a", "b", "a"] {
        let attributes = Row::from_iter([("task", Value::from(task))]);
        let outcomes = bench.run([vec![Unit { id: UnitId::Item("12".into()), attributes }]]);
        assert_eq!(describe(&outcomes[0]), task.repeat(2));
    }
    assert_eq!(bench.read("starts"), "xx");
}

#[test]
fn an_idle_worker_ends_at_the_end_of_its_input() {
    let mut bench = Bench::new(worker("", &format!("{ANSWER}\nopen('tidied', 'w')")));
    assert_eq!(bench.scores([1]), ["2"]);
    assert_eq!(bench.pool.finish(), []);
    assert!(bench.root.path().join("tidied").exists());
}

#[cfg(target_os = "linux")]
mod linux {
    use super::*;

    #[test]
    fn a_worker_that_never_echoes_is_told_so() {
        let mut bench = Bench::new(worker("", "print(json.dumps({'score': 1}), flush=True)"));
        let cause =
            "asked for more input without answering; it printed a row that does not echo `seed`";
        assert_eq!(bench.scores([1]), [cause]);
    }

    #[test]
    fn a_worker_that_never_flushes_still_gives_its_rows() {
        let mut bench = Bench::new(worker("", &ANSWER.replace(", flush=True", "")));
        for _ in 0..3 {
            assert_eq!(bench.scores([1, 2]), ["2", "4"]);
        }
        assert!(
            matches!(&bench.other_reports[..], [Report::Notice(text)] if text.contains("flush"))
        );
    }

    #[test]
    fn a_slow_worker_is_left_in_peace_and_measured() {
        let mut bench =
            Bench::new(worker("time.sleep(1.5)", &format!("time.sleep(1.5); {ANSWER}")));
        for number in [1, 2] {
            let outcome = bench.run_seeds([number]).remove(0);
            assert_eq!(describe(&outcome), (number * 2).to_string());
            assert!(usage(&outcome).cpu_seconds.unwrap() < 0.5);
        }
        assert_eq!(bench.read("starts"), "x");
    }

    #[test]
    fn usage_is_each_units_own_and_leaves_out_start_up() {
        let spin = "def spin(seconds):\n end = time.process_time() + seconds\n \
                    while time.process_time() < end: pass\nspin(0.6)";
        let body = format!("spin(seed / 4); len(b'x' * (seed * 200 << 20)); {ANSWER}");
        let mut program = worker(spin, &body);
        program.reads_usage = true;
        let outcomes = Bench::new(program).run_seeds([0, 1, 0]);
        let [first, heavy, last] = [0, 1, 2].map(|at| usage(&outcomes[at]));
        assert!(heavy.cpu_seconds.unwrap() >= 0.25 && heavy.max_rss_bytes.unwrap() > 200 << 20);
        for light in [first, last] {
            assert!(light.cpu_seconds.unwrap() < 0.2, "{light:?}");
            assert!(light.max_rss_bytes.unwrap() < 50 << 20, "{light:?}");
        }
    }
}
