#!/usr/bin/env bash
# Fails if a link in the manual leads to no file or heading, or if the README leaves out a page.
set -euo pipefail

# The anchors that GitHub gives a page's headings.
anchors_of() {
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    sed -n '/^```/,/^```/d; s/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

faults() {
    local page link file
    for page in README.md docs/*.md; do
        while read -r link; do
            file=$(dirname "$page")/${link%%#*}
            [[ $link != \#* ]] || file=$page
            if [[ ! -e $file ]]; then
                echo "$page: the link $link leads to no file"
            elif [[ $link == *#* ]] && ! grep -qxF -- "${link#*#}" <(anchors_of "$file"); then
                echo "$page: the link $link leads to no heading"
            fi
        done < <(grep -o '\]([^):]*)' "$page" | sed 's/^](//; s/)$//')
        [[ $page == README.md ]] || grep -q "^|.*($page)" README.md ||
            echo "README.md: the table of pages leaves out $page"
    done
}

! faults | grep . >&2
