#!/bin/sh
# Fails if a folder includes a header from one that is not below it.
set -eu
status=0
allow() {
    folder=$1
    if grep -rnE '^ *# *include +"[^"]*/' "$folder" | grep -vE "include +\"($folder|$2)/[^.]"; then
        echo "$folder/ may include only from: $2" >&2
        status=1
    fi
}
allow base 'base'
allow models 'base'
allow traces 'base'
allow sim 'base|models|traces'
allow scenarios 'base|models|traces|sim'
allow report 'base|models|traces|sim'
allow studies 'base|models|traces|sim|scenarios|report'
allow cli 'base|models|traces|sim|scenarios|report|studies'
exit $status
