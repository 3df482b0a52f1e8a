#include "sim/fleet/segment.h"

static void join_busy(Segment *segment, Member *member) {
    member->previous_busy = NULL;
    member->next_busy = segment->busy;
    if (segment->busy)
        segment->busy->previous_busy = member;
    segment->busy = member;
}

static void leave_busy(Segment *segment, const Member *member) {
    *(member->previous_busy ? &member->previous_busy->next_busy : &segment->busy) =
        member->next_busy;
    if (member->next_busy)
        member->next_busy->previous_busy = member->previous_busy;
}

void segment_recount(Member *member, Ticks now) {
    Segment *segment = member->segment;
    const Replica *replica = &member->replica;
    if (member->is_busy) {
        leave_busy(segment, member);
    } else {
        segment->resting.at_zero -= member->resting.at_zero;
        segment->resting.mw -= member->resting.mw;
    }
    member->is_busy = !replica->is_resting;
    if (member->is_busy) {
        join_busy(segment, member);
        return;
    }
    const int64_t mw = replica_rest_mw(replica) * pool_replica_gpus(segment->config);
    member->resting = (RestingSum){replica_total_energy(replica, now) - (Energy)mw * now, mw};
    segment->resting.at_zero += member->resting.at_zero;
    segment->resting.mw += member->resting.mw;
}

Energy segment_energy(const Segment *segment, Ticks now) {
    Energy busy = 0;
    for (const Member *member = segment->busy; member; member = member->next_busy)
        busy += replica_total_energy(&member->replica, now);
    return segment->resting.at_zero + (Energy)segment->resting.mw * now + busy;
}
