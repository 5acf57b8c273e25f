"""The built-in suites, by name."""

from absa_bench.suites.demo import DEMO
from absa_bench.suites.full import ARTS, COMPLETE, FULL, ISE, TRANSFER
from absa_bench.suites.main import MAIN

SUITES = {suite.name: suite for suite in (MAIN, FULL, ISE, ARTS, COMPLETE, TRANSFER, DEMO)}
