//! Runs the selected cells, prints them as Markdown, and keeps count of the misses.

use std::process::ExitCode;

use indexmap::IndexSet;

use crate::{
    Options,
    bounds::*,
    errors::{self, Case, Rates},
    power,
    savings::{Arms, Design, EFFECTS, Saving},
};

pub struct Report {
    options: Options,
    figures: Vec<(Standing, String)>,
}

fn print_table(title: &str, header: &[&str], rows: &[Vec<String>]) {
    if !rows.is_empty() {
        println!("## {title}\n\n| {} |\n|{}", header.join(" | "), "---|".repeat(header.len()));
        rows.iter().for_each(|row| println!("| {} |", row.join(" | ")));
        println!();
    }
}

impl Report {
    pub fn new(options: Options) -> Self {
        Self { options, figures: Vec::new() }
    }

    /// The figure as the table shows it: in bold if it is out of bounds.
    fn figure(&mut self, cell: &str, text: String, standing: Standing) -> String {
        self.figures.push((standing, format!("{cell}: {text}")));
        if standing == Standing::Holds { text } else { format!("**{text}**") }
    }

    fn rates(&mut self, cell: &str, case: &Case, n: usize, rates: Rates) -> String {
        let [passes, fails] =
            [("passes", rates.false_passes), ("fails", rates.false_fails)].map(|(kind, rate)| {
                let cell = format!("{cell}, n = {n}, false {kind}");
                self.figure(&cell, format!("{rate:.1}"), Standing::of_error(case, n, rate))
            });
        format!("{passes} / {fails}{}", if rates.unbounded > 50.0 { " †" } else { "" })
    }

    pub fn errors(&mut self, title: &str, mut cases: Vec<Case>) {
        let cell = |case: &Case| format!("{title}: {} on {}", case.row, case.column);
        cases.retain(|case| self.options.selects(&cell(case)));
        let sizes = self.options.sizes.clone();
        let rates = errors::measure_all(&cases, &sizes, self.options.studies.get());
        let names: IndexSet<_> = cases.iter().map(|case| case.row).collect();
        let columns: IndexSet<_> = cases.iter().map(|case| case.column).collect();
        let mut rows = Vec::new();
        for name in names {
            for (size, &n) in sizes.iter().enumerate() {
                let mut row = vec![if size == 0 { name } else { "" }.into(), n.to_string()];
                for &column in &columns {
                    let at =
                        cases.iter().position(|case| (case.row, case.column) == (name, column));
                    row.push(at.map_or(String::new(), |at| {
                        self.rates(&cell(&cases[at]), &cases[at], n, rates[at][size])
                    }));
                }
                rows.push(row);
            }
        }
        print_table(title, &Vec::from_iter(["", "n"].into_iter().chain(columns)), &rows);
    }

    pub fn power(&mut self) {
        let mut rows = Vec::new();
        for design in power::designs() {
            let cell = format!("power: {}", design.name);
            if self.options.selects(&cell) {
                let mut row = vec![design.name.clone()];
                for scale in [1.0, 0.5] {
                    let power = power::measure(&design, scale, self.options.studies.get());
                    let standing = Standing::of_power(&design, power.passes);
                    row.push(format!("{:.0}", power.mean_units));
                    row.push(self.figure(&cell, format!("{:.1}", power.passes), standing));
                }
                rows.push(row);
            }
        }
        print_table("power", &["", "mean N", "power", "mean N, half the effect", "power"], &rows);
    }

    /// A line for each true effect. `most` bounds the candidate's units.
    fn saving(&mut self, name: &str, saving: &Saving, most: Option<[f64; 3]>) -> Vec<Vec<String>> {
        let line = |(at, effect): (usize, f64)| {
            let (cell, usage) = (format!("savings: {name}, at {effect}"), &saving.usage[at]);
            let thrifty = Standing::of(most.is_none_or(|most| usage.units <= most[at]));
            let sound = Standing::of(match effect {
                0.0 => usage.passes <= MOST_FALSE_PASSES,
                _ => usage.passes >= LEAST_STAGED_POWER,
            });
            let advised = saving.advised.map_or(String::new(), |advised| {
                let near = Standing::of((advised[at] - usage.units).abs() <= ADVICE_TOLERANCE);
                self.figure(&cell, format!("{:.3}", advised[at]), near)
            });
            vec![
                if at == 0 { name.into() } else { String::new() },
                if at == 0 { saving.planned.to_string() } else { String::new() },
                effect.to_string(),
                self.figure(&cell, format!("{:.3}", usage.units), thrifty),
                advised,
                format!("{:.3}", usage.compute),
                self.figure(&cell, format!("{:.1}", usage.passes), sound),
                format!("{:.1}", usage.fails),
            ]
        };
        EFFECTS.into_iter().enumerate().map(line).collect()
    }

    pub fn savings(&mut self) -> Result<(), csv::Error> {
        let normal = Some(Arms::normal());
        let real = self.options.real_data.as_deref().map(Arms::drop7).transpose()?;
        let designs = [
            ("Normal, ten looks", &normal, 1, Some([0.77, 0.77, 0.42])),
            ("Normal, equal costs, ten looks, control ×4", &normal, 4, None),
            ("Drop7, ten looks", &real, 1, None),
            ("Drop7, ten looks, control ×4", &real, 4, None),
            ("Drop7, ten looks, control ×8", &real, 8, Some([0.52, 0.50, 0.27])),
        ];
        let mut rows = Vec::new();
        for (name, arms, factor, most) in designs {
            match arms {
                _ if !self.options.selects(&format!("savings: {name}")) => {}
                None => eprintln!("skipped, since FOREWORD_REAL_DATA is unset: {name}"),
                Some(arms) => {
                    let saving =
                        arms.measure(Design { looks: 10, factor }, self.options.studies.get());
                    rows.extend(self.saving(name, &saving, most));
                }
            }
        }
        let header = [
            "Design",
            "N",
            "Effect ÷ target",
            "Expensive units",
            "`plan` expects",
            "Total compute",
            "Pass, %",
            "Fail, %",
        ];
        print_table("savings", &header, &rows);
        Ok(())
    }

    pub fn conclude(self) -> ExitCode {
        for (standing, figure) in &self.figures {
            match standing {
                Standing::Miss => eprintln!("MISS: {figure}"),
                Standing::Holds | Standing::Unpromised => {}
            }
        }
        match self.figures.iter().map(|(standing, _)| *standing).max() {
            None => {
                eprintln!(
                    "no cell was run; a filter is part of a name such as `methods: IQM on normal`"
                );
                ExitCode::from(2)
            }
            Some(Standing::Miss) => ExitCode::FAILURE,
            Some(_) => ExitCode::SUCCESS,
        }
    }
}
