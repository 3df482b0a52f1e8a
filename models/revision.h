// Raise this with any change to the code that moves the figures of a scenario, whether in the step
// model, the scheduler or the traffic. Shards and baselines record it, so that figures from two
// revisions are never mixed or compared in silence. An edit to the catalog needs no new revision,
// since they record its values too.
#pragma once

enum { PHYSICS_REVISION = 2 };
