# mypy: disable-error-code="import-not-found, import-untyped"
"""N processes through a HyperQueue server that is already up, with their output thrown away."""

import sys
import tempfile
import time
from pathlib import Path

from hyperqueue import Job, LocalCluster
from hyperqueue.cluster import WorkerConfig

with (
    tempfile.TemporaryDirectory() as folder,
    LocalCluster(Path(folder), WorkerConfig(cores=2)) as cluster,
):
    client, job = cluster.client(), Job()
    for seed in range(int(sys.argv[1])):
        job.program(["echo", str(seed)], stdout=None, stderr=None)
    start = time.perf_counter()
    client.wait_for_jobs([client.submit(job)])
    elapsed = time.perf_counter() - start
print(elapsed)
