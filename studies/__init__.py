"""Study files that ship with the package: `absa-bench study NAME`."""
