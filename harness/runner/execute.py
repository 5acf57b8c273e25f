"""The `run` job, from a request to its stored runs."""

from collections.abc import Callable
from dataclasses import replace

from absa_bench import store
from absa_bench.runner.ledger import Ledger
from absa_bench.runner.local import train_locally
from absa_bench.runner.plan import Plan, jobs, make_plan, try_own_models
from absa_bench.runner.progress import show_progress
from absa_bench.runner.request import Request
from absa_bench.runner.summary import describe, slots_for

Say = Callable[[str], None]


def announce(request: Request, say: Say) -> Plan:
    plan = make_plan(request)
    try_own_models(plan)
    say("\n".join(describe(plan, replace(request, recipe="quick", encoders=()).command_line)))
    return plan


def downloaded(plan: Plan, say: Say) -> Plan:
    """The plan, with nothing left to download."""
    for item in plan.downloads:
        say(f"Downloading {item}")
        item.fetch()
    return plan.again() if plan.downloads else plan


def execute(plan: Plan, say: Say) -> tuple[list[store.Run], list[store.Failure], int]:
    """The request's runs and failures, and how many of them failed just now."""
    if plan.downloads:
        plan = downloaded(plan, say)
        try_own_models(plan)
    failed = 0
    if waiting := list(jobs(plan)):
        with show_progress(waiting) as report:
            ledger = Ledger(waiting, plan.store, report)
            if plan.request.ray:
                from absa_bench.runner.cluster import train_on_ray

                train_on_ray(ledger, plan.request)
            else:
                train_locally(ledger, slots_for(plan))
        failed = ledger.failed
    return *store.load(plan.store.folder(setup, seed) for setup in plan.setups or [] for seed in plan.seeds), failed
