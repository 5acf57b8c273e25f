#!/usr/bin/env bash
# Sets up .venv with the tested versions, then does one job. Needs only Python 3.11 or later.
set -euo pipefail

usage() {
    cat <<'TEXT'
Usage: ./run_all.sh JOB [OPTIONS]

  demo       train three models on the embedded data and print their table; OPTIONS go to `absa-bench run`
  test       run the tests; OPTIONS go to pytest (-m "" adds the slow ones)
  paper      run the papers' whole grid and write its tables; OPTIONS go to every `absa-bench run`
  reference  train the shipped runs that are missing, into results/reference; OPTIONS as for paper
  setup      only make the environment

PYTHON names the interpreter, and EXTRAS adds extras (spacy, ray, dev).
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
        find harness models baselines suites results/reference -name '.*' -prune -o -type f ! -name '*.pyc' -print | sort; } | cksum)
    if [[ ! -d build || $(cat .venv/installed 2>/dev/null) != "$wanted" ]]; then
        echo "Installing into .venv, which takes a few minutes the first time." >&2
        python -m pip install --quiet --constraint constraints.txt pip
        python -m pip install --quiet --constraint constraints.txt --editable ".[$extras]" -C editable_mode=strict
        echo "$wanted" > .venv/installed
    fi
}

# Runs the commands of docs/reproducing.md. A failed training does not stop the rest.
paper() {
    local line words status=0 options=("$@") parser=() index
    for index in "${!options[@]}"; do
        case ${options[index]} in
            --parser) parser=(--parser "${options[index + 1]:-}") ;;
            --parser=*) parser=("${options[index]}") ;;
        esac
    done
    while IFS= read -r line <&3; do
        eval "words=($line)"
        case ${words[1]} in
            run) words=("${words[@]:0:2}" "$@" "${words[@]:2}") ;; # a command's own options come last, and win
            plot | predict) words+=(${parser[@]+"${parser[@]}"}) ;;
        esac
        [[ ${words[1]} != run && " $* " == *" --dry-run "* ]] && continue
        printf '\n$ %s\n' "${words[*]}" >&2
        "${words[@]}" || { status=$?; ((status == 1)) || exit "$status"; }
    done 3< <(grep '^absa-bench ' docs/reproducing.md)
    return "$status"
}

reference() {
    local status=0 heads=vanilla,ghi,mambaforgcn
    local run=(absa-bench run --recipe quick --seeds 5 --parser spacy --results results/reference)
    train() { "${run[@]}" "$@" || { status=$?; ((status == 1)) || exit "$status"; }; }
    train "$@" --suite arts --models "$heads,dagcn,textgt,mlfm"
    train "$@" --suite main --datasets laptop14 --models "$heads" --encoders bert
    train "$@" --suite main --models vanilla
    return "$status"
}

cd "$(dirname "$0")"
job=${1:-}
shift || true
case $job in
    demo) setup; absa-bench run --suite demo "$@" ;;
    test) setup; pytest "$@" ;;
    paper) setup; paper "$@" ;;
    reference) EXTRAS=spacy${EXTRAS:+,$EXTRAS} setup; reference "$@" ;;
    setup) setup ;;
    -h | --help) usage ;;
    *) usage >&2; exit 2 ;;
esac
