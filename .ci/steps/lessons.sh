# Every lesson runs on each kind of card and model, and so does each command that it says to try.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PATH=$PWD:$PATH
lessons=$(fleetwatt learn --format csv | tail -n +2 | cut -d, -f1)

# give LESSON FLAG...
give() {
    fleetwatt learn "$@" >"$scratch/text" 2>"$scratch/errors" || { cat "$scratch/errors"; exit 1; }
    if grep -F -e 'n/a' -e REJECTED "$scratch/text"; then
        echo "learn $* lacks a figure, or rejects requests."
        exit 1
    fi
    sed -n 's/^  \(fleetwatt .*\)/\1/p' "$scratch/text" >>"$scratch/commands"
}

give findings
for flags in '' --model={llama-3.1-70b,qwen3-30b-a3b,llama-3.2-1b} --gpu={l4,rtx-4090,b200,mi300x}; do
    for lesson in ${lessons/findings/}; do give "$lesson" $flags; done
done

# The live view needs a terminal, and the search for capacity has its own, longer check.
grep -v -e --live -e ' capacity ' -e ' learn .* --' "$scratch/commands" | sort -u |
    while read -r command; do
        bash -c "$command" >/dev/null 2>"$scratch/errors" </dev/null ||
            { echo "$command"; cat "$scratch/errors"; exit 1; }
    done

fleetwatt learn --html "$scratch/course" >/dev/null 2>&1
for page in $(grep -ho 'href="[^#"]*"' "$scratch"/course/*.html | cut -d'"' -f2 | sort -u); do
    [ -s "$scratch/course/$page" ] || { echo "The course links to $page, which is missing."; exit 1; }
done
for lesson in $lessons; do grep -q "href=\"$lesson.html\"" "$scratch/course/index.html"; done
echo "Every lesson and its commands ran, and the course is whole."
