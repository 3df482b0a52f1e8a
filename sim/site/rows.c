#include "sim/site/rows.h"

#include "base/memory.h"
#include "sim/config/site/layout.h"

#include <stdlib.h>

static void fill_segment(Segment *segment, const Pool *pool, const Placement *placement) {
    const int64_t bare_mw = milliwatts_from_w(pool->config->deployment.gpu.bare_idle_w);
    *segment = (Segment){.config = pool->config,
                         .gpus = placement->gpus,
                         .resting.mw = placement->spare_gpus * bare_mw};
    for (int32_t i = 0; i < placement->replica_count; i++)
        pool->members[placement->first_replica + i].segment = segment;
}

Rows rows_lay_out(const Fleet *fleet) {
    Rows rows = {0};
    Placement *placements = layout_place(fleet->config, &rows.segment_count);
    rows.segments = NEW(Segment, rows.segment_count);
    rows.rows = NEW(Row, placements[rows.segment_count - 1].row + 1);
    for (size_t i = 0, replicas = 0; i < rows.segment_count; i++) {
        const Placement *placement = &placements[i];
        fill_segment(&rows.segments[i], &fleet->pools[placement->pool], placement);
        if (placement->row == rows.count)
            rows.rows[rows.count++] =
                (Row){.segments = &rows.segments[i], .first_replica = replicas};
        Row *row = &rows.rows[placement->row];
        row->segment_count++;
        row->replica_count += (size_t)placement->replica_count;
        row->gpus += placement->gpus;
        row->nameplate_w += placement->nameplate_w;
        replicas += (size_t)placement->replica_count;
    }
    free(placements);
    return rows;
}

void rows_free(Rows *rows) {
    free(rows->rows);
    free(rows->segments);
}

bool rows_are_resting(const Rows *rows) {
    for (size_t i = 0; i < rows->segment_count; i++)
        if (rows->segments[i].busy)
            return false;
    return true;
}

double row_resting_w(const Row *row) {
    double watts = 0;
    for (const Segment *segment = row->segments; segment < row->segments + row->segment_count;
         segment++)
        watts += node_power_w(&segment->config->deployment.gpu, segment->gpus,
                              (double)segment->resting.mw / 1e3);
    return watts;
}
