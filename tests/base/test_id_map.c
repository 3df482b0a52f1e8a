#include "base/containers/id_map.h"
#include "base/random.h"
#include "tests/support/support.h"

Test(id_map, agrees_with_an_array_under_random_changes) {
    enum { IDS = 300 };
    int64_t model[IDS + 1] = {0};
    IdMap map = {0};
    for (uint64_t step = 1; step < 50000; step++) {
        const uint64_t bits = random_mix(step), id = 1 + bits % IDS;
        const int64_t *found = id_map_find(&map, id);
        cr_assert_eq(found ? *found : 0, model[id]);
        model[id] = bits >> 63 ? (int64_t)step : 0;
        if (model[id])
            *id_map_at(&map, id) = model[id];
        else
            id_map_remove(&map, id);
    }
    id_map_free(&map);
}
