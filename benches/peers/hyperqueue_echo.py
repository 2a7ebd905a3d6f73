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
    LocalCluster(folder, WorkerConfig(cores=2)) as cluster,
):
    client, job = cluster.client(), Job()
    for seed in range(int(sys.argv[1])):
        job.program(["echo", str(seed)], stdout=None, stderr=None)
    # The client looks only once a second, so a task that goes last marks the end.
    mark = Path(folder, "end")
    job.program(["touch", str(mark)], stdout=None, stderr=None, priority=-1)
    start = time.time()
    client.wait_for_jobs([client.submit(job)])
    elapsed = mark.stat().st_mtime - start
print(elapsed)
