"""Whose work the labels are, as docs/data.md gives it."""

OF_DATASETS = {
    "rest14": "Pontiki et al. (SemEval 2014)",
    "laptop14": "Pontiki et al. (SemEval 2014)",
    "rest15": "Pontiki et al. (SemEval 2015)",
    "rest16": "Pontiki et al. (SemEval 2016)",
    "twitter": "Dong et al. (2014)",
    "mams": "Jiang et al. (2019)",
    "demo": "Part of absa-bench: model-written and model-labelled, and no benchmark",
}
OF_SUITES = {"ise": "Li et al. (2021)", "arts": "Xing et al. (2020)"}  # which add labels or items to a data set
