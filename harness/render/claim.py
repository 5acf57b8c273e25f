"""The result of `claim`."""

from typing import Any

from absa_bench.analysis.claim import ITEM_TERM, Claim
from absa_bench.stats import findings
from absa_bench.wording import counted


def claim_record(claim: Claim) -> dict[str, Any]:
    estimate = claim.estimate
    assert estimate.p is not None  # the item term is never zero
    diff_low, diff_high = estimate.interval()
    bound_low, bound_high = findings.bounds(estimate)
    return {
        "diff": estimate.value,
        "diff_low": diff_low,
        "diff_high": diff_high,
        "bound_low": bound_low,
        "bound_high": bound_high,
        "p": estimate.p,
        "finding": findings.finding(estimate, estimate.p, claim.margin),
        "n_items": claim.n_items,
        "lead_in_items": round(estimate.value / 100 * claim.n_items),
        "convincing_lead": estimate.margin(),
        "runs": list(claim.runs),
        "std": list(claim.stds),
        "std_assumed": claim.std_origin is not None,
    }


def claim_paragraphs(claim: Claim) -> list[str]:
    record, estimate = claim_record(claim), claim.estimate
    items = f"{abs(record['lead_in_items'])} of {claim.n_items:,} items"
    answer = (
        f"{claim.scores[0]:g} against {claim.scores[1]:g} on {claim.target} is a difference of {items}: "
        f"{estimate.value:+z.1f} ± {estimate.margin():.1f} points (95% interval). "
        f"Finding: {findings.in_words(estimate, record['p'], claim.margin)}."
    )
    if claim.share_of_seed_pairs is not None:
        answer += (
            f" Two seeds of one model differ by that much in {claim.share_of_seed_pairs:.0%} of the shipped pairs."
        )

    stds = " and ".join(dict.fromkeys(f"{std:.2f}" for std in claim.stds))
    origin = f"as in {claim.std_origin} when chosen on test" if claim.std_origin else "as given"
    runs = " and ".join(counted(count, "run") for count in claim.runs)
    assumed = (
        f"Assumed: accuracies on the same items, from {runs}; a standard deviation between seeds of {stds}, {origin}; "
        f"and a variance of {ITEM_TERM}/{claim.n_items} from the choice of test items. --runs and --std change the "
        "first two."
    )
    if 0 in claim.stds:
        assumed += (
            " That variance is for two trained models. A prompted model errs on other items than they do, so the "
            "true interval can be three times as wide."
        )
    advice = f"A lead of {estimate.margin():.1f} points or more would convince."
    if record["finding"] != "gain":
        advice += (
            " Ask the authors for five seeds of both models on every standard test set, with checkpoints not chosen "
            "on test, and for their predictions item by item. `absa-bench import` and `compare --overall` test those."
        )
    return [answer, assumed, advice]
