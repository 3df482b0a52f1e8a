#!/bin/sh
# Fails if a type that a header declares shares its name with another type, in any of the folders.
# It reads typedefs as clang-format writes them. Usage: check_type_names.sh FOLDER...
set -eu
find "$@" -name '*.[ch]' -exec awk '
function declare(name) {
    if (FILENAME ~ /\.h$/)
        is_in_header[name] = 1
}
function define(name) {
    declare(name)
    count[name]++
    files[name] = files[name] " " FILENAME
}
/^typedef struct [A-Za-z0-9]+ [A-Za-z0-9]+;/ { declare($3); next }
/^struct [A-Z][A-Za-z0-9]* \{/ { define($2) }
/^(typedef|\}) / {
    sub(/ *\/\/.*/, "")
    if (match($0, /[A-Z][A-Za-z0-9]*(\)?\(|;$)/)) {
        name = substr($0, RSTART, RLENGTH)
        sub(/[();]+$/, "", name)
        define(name)
    }
}
END {
    for (name in is_in_header)
        if (count[name] > 1) {
            print "More than one type is called " name ":" files[name]
            status = 1
        }
    exit status
}' {} + >&2
