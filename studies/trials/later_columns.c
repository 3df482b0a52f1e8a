#include "studies/trials/later_columns.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

// Each metric, and each setting that an earlier scenario can give a value. Add at the end.
static const char *const later_names[] = {
    "tokens.loaded",
    "memory.weights_gb",
    "row.next_trip_s",
    "engine_version",
    "sampling",
    "enforce_eager",
    "data_parallel_size",
    "enable_expert_parallel",
    "pipeline_parallel_size",
    "block_size",
    "batcher",
    "speculative_method",
    "server_flags",
    "kv_offloading_size",
    "kv_offloading_bandwidth",
};

// As "tokens.loaded" and "pool.a.tokens.loaded" are.
static bool is_column_of(const char *column, const char *name) {
    return text_equal(column, name) ||
           (text_ends_with(column, name) && column[strlen(column) - strlen(name) - 1] == '.');
}

void later_columns_put_last(Table *table, size_t kept) {
    for (size_t i = 0; i < COUNT_OF(later_names); i++)
        for (size_t column = kept, end = table->column_count; column < end;) {
            if (is_column_of(table->columns[column], later_names[i])) {
                table_move_column_last(table, column);
                end--;
            } else {
                column++;
            }
        }
}
