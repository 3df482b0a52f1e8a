#!/bin/sh
# Fails if more than three source files call one another in a circle. A file calls another if its
# object uses a symbol that the other's defines. Usage: check_circles.sh OBJECT...
set -eu
nm -A -P -g "$@" | awk -v most=3 '
# Tarjan: a file that reaches none found before it closes a circle of those found since.
function visit(file,    callees, count, i, other, size, members) {
    found[file] = earliest[file] = ++visited
    stack[++height] = file
    is_open[file] = 1
    count = split(calls[file], callees, " ")
    for (i = 1; i <= count; i++) {
        other = callees[i]
        if (!(other in found))
            visit(other)
        if (is_open[other] && earliest[other] < earliest[file])
            earliest[file] = earliest[other]
    }
    if (earliest[file] < found[file])
        return
    do {
        other = stack[height--]
        is_open[other] = 0
        members = members "\n    " other
        size++
    } while (other != file)
    if (size > most) {
        print size " files call one another in a circle:" members
        status = 1
    }
}
{ sub(/:$/, "", $1) }
$3 == "U" { uses[$1, $2] }
$3 != "U" { defined_in[$2] = $1; calls[$1] = "" }
END {
    for (use in uses) {
        split(use, part, SUBSEP)
        if (part[2] in defined_in)
            calls[part[1]] = calls[part[1]] " " defined_in[part[2]]
    }
    for (symbol in defined_in)
        if (!(defined_in[symbol] in found))
            visit(defined_in[symbol])
    exit status
}' >&2
