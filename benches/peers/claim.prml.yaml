version: prml/0.1
claim_id: 01900000-0000-7000-8000-000000000000
created_at: "2026-01-01T00:00:00Z"
metric: score
comparator: ">="
threshold: 0.5
dataset:
  id: seeds
  hash: "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
seed: 1
producer:
  id: benchmark
