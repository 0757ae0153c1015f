//! What an audit finds. One finding covers everything that has the same problem.

codes! {
    BROKER_DOWN = "broker-down": "A broker that holds replicas is down.";
    BROKER_UNREACHABLE = "broker-unreachable": "The cluster lists a broker as live, but it does not answer.";
    OFFLINE = "offline": "Partitions have no leader, so they can be neither read nor written.";
    UNDER_MIN_ISR = "under-min-isr": "Partitions have too few in-sync replicas to take writes with `acks=all`.";
    UNDER_REPLICATED = "under-replicated": "Partitions have offline or lagging replicas.";
    AT_MIN_ISR = "at-min-isr": "Losing one more replica would stop writes with `acks=all`.";
    MIN_ISR_ABOVE_FACTOR = "min-isr-above-factor": "Topics have fewer replicas than their `min.insync.replicas`.";
    SINGLE_REPLICA = "single-replica": "Topics have factor 1, so one lost disk loses their records.";
    RACK_VIOLATION = "rack-violation": "Partitions are not spread over racks as well as the cluster allows.";
    RACK_LOSS = "rack-loss": "Losing one rack would take partitions offline or stop their writes.";
    BYTE_SKEW = "byte-skew": "A broker holds over 25% more or fewer bytes than the mean.";
    REPLICA_SKEW = "replica-skew": "A broker holds over 25% more or fewer replicas than the mean.";
    LEADER_SKEW = "leader-skew": "A broker leads over 25% more or fewer partitions than the mean.";
    DISK_OVER_LIMIT = "disk-over-limit": "A log directory is fuller than `--max-disk-percent`.";
    MOVES_RUNNING = "moves-running": "Partitions are being reassigned.";
    LEFTOVER_THROTTLE = "leftover-throttle": "Replication is throttled though nothing is being reassigned.";
    AUTO_CREATE = "auto-create": "Brokers create any topic that a client names.";
    UNMANAGED = "unmanaged": "Topics exist that the manifest does not cover.";
    GROUP_STOPPED = "group-stopped": "Groups have records to read and no members.";
    GROUP_LAG = "group-lag": "Live groups are 10,000 records or more behind.";
    LAG_SKEW = "lag-skew": "One partition of a topic holds far more of a group's lag than the others.";
    IDLE_MEMBERS = "idle-members": "Groups have members that are assigned no partition.";
    GROUP_REBALANCING = "group-rebalancing": "Groups are in the middle of a rebalance.";
    NOT_CHECKED = "not-checked": "Something could not be read, so its health is unknown.";
}
