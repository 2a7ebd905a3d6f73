# Both hooks read the whole project: a lease concerns every study, and a
# deleted record is in no list of changed files.
- id: foreword-check
  name: foreword check
  description: Validate studies and records, and refuse overlapping leases.
  entry: foreword check
  language: rust
  pass_filenames: false
  always_run: true

- id: foreword-audit
  name: foreword audit
  description: Recompute every record, and hold it against git's history.
  entry: foreword audit
  language: rust
  pass_filenames: false
  always_run: true
