"""From a request to stored runs: check it, plan it, train what is missing."""
