"""Starts two Ray nodes of one CPU, each with a cache and working folder of its own, and waits to be killed.

`ray start` joins a cluster only over the machine's outer address, so Ray's own test cluster is used.
"""

import os
import signal
from pathlib import Path

from ray.cluster_utils import Cluster

if __name__ == "__main__":
    cluster, scratch = Cluster(), Path.cwd()
    for name in ("head", "other"):
        (scratch / name).mkdir()
        os.chdir(scratch / name)
        os.environ["ABSA_BENCH_CACHE"] = str(scratch / name)
        node = cluster.add_node(num_cpus=1, include_dashboard=False)
    print(cluster.address, node.all_processes["raylet"][0].process.pid, flush=True)
    signal.pause()
