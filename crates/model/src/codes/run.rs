//! What happens during a run.

codes! {
    REJECTED = "rejected": "A broker refused a write. The message is the broker's.";
    CHANGED_MEANWHILE = "changed-meanwhile": "Somebody else changed or deleted the topic during the run.";
    MOVE_VANISHED = "move-vanished": "A move ended without reaching its target: somebody cancelled it.";
    STALLED = "stalled": "A move has copied nothing for a while.";
    STILL_MOVING = "still-moving": "The run ended with moves running. They stay throttled, and the next run takes them over.";
    NOT_STARTED = "not-started": "The run ended before this step began.";
    NOT_CONFIRMED = "not-confirmed": "A write was sent, but the cluster did not show its result in time.";
    NOT_IN_SYNC = "not-in-sync": "The topic has the right shape, but not every replica is in sync.";
    NOT_ELECTED = "not-elected": "The preferred leader did not take over.";
    LEFT_OPEN = "left-open": "A throttle or temporary config could not be removed yet. The next run removes it.";
    STOPPED = "stopped": "Why the run ended early.";
}
