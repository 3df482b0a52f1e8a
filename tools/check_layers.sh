#!/bin/sh
# Fails if a folder, or a part of sim/, includes a header from one that is not below it.
set -eu
status=0
# allow PATHS PATTERN: every header of ours that PATHS include must begin with PATTERN.
allow() {
    # shellcheck disable=SC2086 # PATHS is a list
    if grep -rnE '^ *# *include +"[^"]*/' $1 | grep -vE "include +\"($2)(/[^.]|\.h\")"; then
        echo "$1 may include only from: $2" >&2
        status=1
    fi
}
allow base 'base'
allow models 'base|models'
allow traces 'base|traces'

below='base|models|traces'
allow sim/policies "$below|sim/(policies|policy|view|row_control|config/script_config)"
below="$below|sim/(config|policy|row_control|energy)"
allow 'sim/config sim/policy.[ch] sim/row_control.h sim/energy.h sim/view.h' "$below"
below="$below|sim/replica"
allow 'sim/replica sim/observer.h' "$below"
below="$below|sim/(fleet|observer|policies/script/script)"
allow sim/fleet "$below"
below="$below|sim/view"
allow sim/view.c "$below"
below="$below|sim/site"
allow sim/site "$below"
allow sim/results "$below|sim/results"

below='base|models|traces|sim'
allow sim "$below"
allow scenarios "$below|scenarios"
allow report "$below|report"
allow studies/trials "$below|scenarios|report|studies/trials"
allow studies "$below|scenarios|report|studies"
allow cli "$below|scenarios|report|studies|cli"
exit $status
