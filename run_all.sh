#!/usr/bin/env bash
# Sets up .venv with the tested versions, then does one job. Needs only Python 3.11 or later.
set -euo pipefail

usage() {
    cat <<'TEXT'
Usage: ./run_all.sh JOB [OPTIONS]

  demo       train four models on the embedded data, and write results/demo.html; OPTIONS go to `absa-bench run`
  test       run the tests in two processes; OPTIONS go to pytest (-m "" adds the slow ones)
  paper      run the papers' whole grid and write its tables; OPTIONS go to `absa-bench study`
  reference  train the shipped runs that are missing, into results/reference; OPTIONS as for paper
  setup      only make the environment

PYTHON names the interpreter, and EXTRAS adds extras (spacy, ray, openai, dev).
TEXT
}

setup() {
    local python=${PYTHON:-python3} extras=test${EXTRAS:+,$EXTRAS} wanted
    if [[ ! -x .venv/bin/pip ]]; then
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
            { echo "absa-bench needs Python 3.11 or later. Name one with PYTHON=..." >&2; exit 2; }
        "$python" -m venv .venv
    fi
    source .venv/bin/activate
    # The install is a tree of links to the source, so it is renewed when a file is added or removed.
    wanted=$({ echo "$extras"; cat pyproject.toml constraints.txt
        find harness models baselines suites studies results/reference -name '.*' -prune -o -type f ! -name '*.pyc' -print | sort; } | cksum)
    # `pip install .` puts a copy in place of the links, and edits would then go untested.
    local links=(.venv/lib/*/site-packages/__editable__.absa_bench*.pth)
    if [[ ! -d build || ! -e ${links[0]} || $(cat .venv/installed 2>/dev/null) != "$wanted" ]]; then
        echo "Installing into .venv, which takes a few minutes the first time." >&2
        python -m pip install --quiet --constraint constraints.txt pip
        python -m pip install --quiet --constraint constraints.txt --editable ".[$extras]" -C editable_mode=strict
        echo "$wanted" > .venv/installed
    fi
}

demo() {
    local baseline=() results=results word previous=
    if [[ " $*" != *" --models"* ]]; then
        set -- --models vanilla,aspect-mean,ghi,mambaforgcn "$@"
        baseline=(--baseline vanilla)
    fi
    absa-bench run --suite demo "$@"
    for word; do
        case $previous:$word in
            *:--dry-run | *:--help) return ;;
            --results:*) results=$word ;;
            *:--results=*) results=${word#*=} ;;
        esac
        previous=$word
    done
    absa-bench report --suite demo ${baseline[@]+"${baseline[@]}"} --results "$results" --output "$results/demo.html"
}

# A failed training in the first study does not stop the second.
paper() {
    local name status=0
    for name in ghi mambaforgcn; do
        absa-bench study "$name" "$@" || { status=$?; ((status == 1)) || exit "$status"; }
    done
    return "$status"
}

cd "$(dirname "$0")"
job=${1:-}
shift || true
case $job in
    demo) setup; demo "$@" ;;
    test) setup; pytest --numprocesses 2 --dist loadfile "$@" ;;
    paper) setup; paper "$@" ;;
    reference) EXTRAS=spacy${EXTRAS:+,$EXTRAS} setup; absa-bench study reference --results results/reference "$@" ;;
    setup) setup ;;
    -h | --help) usage ;;
    *) usage >&2; exit 2 ;;
esac
