#!/usr/bin/env bash
# Runs the commands that Markdown pages show. Usage: run_examples.sh PAGE...
# Each page gets an empty folder, with $FLEETWATT (./fleetwatt) on PATH. In order:
#   ```sh          is run, and every command must succeed
#   ```sh fails    is run, and must stop with status 1, as a failed check does
#   ```sh manual   is left out: it needs a GPU, a terminal, the checkout or the reader's own files
#   a block that opens with a comment of only a file's name (`; site.ini`) is saved under that name
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin"
ln -s "$(realpath -e "${FLEETWATT:-./fleetwatt}")" "$scratch/bin/fleetwatt"

# Prints the page as a script, in which `at` is the line of the block being run.
script_of() {
    awk '
        function refuse(why) { print FILENAME ":" start ": " why >"/dev/stderr"; bad = 1; exit 1 }
        function close_block() {
            print "at=" start
            if (name != "")
                printf "mkdir -p \"$(dirname %s)\"; cat >%s <<\\END_OF_BLOCK\n%sEND_OF_BLOCK\n",
                    name, name, body
            else if (kind == "sh")
                printf "%s", body
            else if (kind == "sh fails")
                printf "set +e; (set -e\n%s); status=$?; set -e; test $status = 1\n", body
            else if (kind ~ /^(sh|bash|shell|console)( |$)/ && kind != "sh manual")
                refuse("fence commands as `sh`, `sh fails` or `sh manual`, not `" kind "`")
            start = 0
        }
        !start && match($0, /^ *```/) {
            start = NR; indent = RLENGTH - 3; kind = substr($0, RLENGTH + 1); body = name = ""
            next
        }
        start && /^ *```$/ { close_block(); next }
        start {
            line = substr($0, indent + 1)
            if (NR == start + 1 && kind !~ /^sh/ && line ~ /^([;#]|--) [A-Za-z0-9_.\/-]+\.[a-z]+$/)
                name = substr(line, index(line, " ") + 1)
            body = body line "\n"
        }
        END { if (start && !bad) refuse("this block is never closed") }' "$1"
}

run_page() {
    local folder
    folder=$(mktemp -d -p "$scratch")
    {
        echo "trap 'echo \$at >$folder.line' EXIT"
        script_of "$1"
    } >"$folder.sh" || return
    (cd "$folder" && PATH=$scratch/bin:$PATH bash -e -o pipefail "$folder.sh") \
        </dev/null >"$folder.log" 2>&1 && return
    tail -n 20 "$folder.log" >&2
    echo "$1:$(cat "$folder.line"): this block did not end as the page says" >&2
    return 1
}

failed=0
for page in "$@"; do
    TIMEFORMAT="%1R s  $page"
    time run_page "$page" || failed=1
done
exit $failed
