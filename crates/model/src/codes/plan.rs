//! What a plan finds. An error blocks its topic; other topics go ahead.

codes! {
    SHRINK = "shrink": "The manifest asks for fewer partitions. Kafka cannot remove any.";
    GROWTH_NOT_ALLOWED = "growth-not-allowed": "The manifest asks for more partitions without `allowPartitionIncrease: true`.";
    INTERNAL_TOPIC = "internal-topic": "Kafka's internal topics are never created, grown or deleted.";
    BREAKS_KEY_ORDER = "breaks-key-order": "More partitions send keys elsewhere, and the topic has `keyOrder: required`.";
    GROWS_COMPACTED = "grows-compacted": "More partitions strand the old values of moved keys in a compacted topic.";
    BREAKS_STREAMS = "breaks-streams": "A Kafka Streams application with internal topics reads the topic, and would stop.";
    BREAKS_CO_PARTITIONING = "breaks-co-partitioning": "The topic would not have as many partitions as one that it is `coPartitionedWith`.";
    UNSEEDED_GROUPS = "unseeded-groups": "A group cannot be given offset 0 on the new partitions, so it may skip their first records.";
    KEYS_MOVE = "keys-move": "The share of keys that go to another partition after a growth, and the groups that read them.";
    UNHEALTHY_REPLICAS = "unhealthy-replicas": "The topic has offline or lagging replicas.";
    NO_LEADER = "no-leader": "A partition has no leader, so nothing can be copied from it.";
    MIXED_REPLICATION = "mixed-replication": "The topic's partitions have different factors.";
    MOVE_IN_PROGRESS = "move-in-progress": "Somebody else is reassigning the topic's partitions.";
    NO_SPARE_REPLICA = "no-spare-replica": "After the cut, one broker's restart would stop writes with `acks=all`.";
    BELOW_MIN_ISR = "below-min-isr": "The change would leave fewer in-sync replicas than `min.insync.replicas`.";
    FEWER_RACKS = "fewer-racks": "The change would leave a partition on fewer racks than it has and could keep.";
    UNUSABLE_BROKER = "unusable-broker": "A replica would go to a broker that is down, cordoned or excluded.";
    DROPS_RECORDS = "drops-records": "A lower retention or a new cleanup policy would delete records.";
    DELETE_NOT_ALLOWED = "delete-not-allowed": "The topic has `state: absent`, but `--allow-delete` is missing or it has `deletable: false`.";
    DELETES_RECORDS = "deletes-records": "The topic to delete holds records or has a live group.";
    FIRST_ACL = "first-acl": "A resource's first ACL locks out everyone else where `allow.everyone.if.no.acl.found` is on.";
    LAST_ACL = "last-acl": "Revoking a topic's last ACL lets everyone in where `allow.everyone.if.no.acl.found` is on.";
    HIDDEN_CONFIG = "hidden-config": "The broker hides a declared config's value, so it cannot be compared.";
    UNAVAILABLE = "unavailable": "The change needs an API that the cluster lacks or a right that this principal lacks.";
    UNKNOWN_STATE = "unknown-state": "Something that a safety rule depends on could not be read.";
    UNVERIFIED = "unverified": "Something could not be read, and the plan goes ahead without it.";
    MANY_REPLICAS = "many-replicas": "A broker would hold more than 4,000 replicas.";
    SKEW = "skew": "A broker would hold far more replicas than the mean, as happens with unequal racks.";
    NO_RACKS = "no-racks": "No broker has a rack, so replicas are spread by broker alone.";
    RESUMED = "resumed": "Moves that an earlier run left running are taken over.";
    CANNOT_UNDO = "cannot-undo": "A rollback leaves this in place: Kafka cannot undo it, or it has changed since.";
    DRAINED = "drained": "Whether a drained broker can be switched off.";
    STALE_PLAN = "stale-plan": "The cluster is no longer as a saved plan expects.";
    UNSAFE_PLAN = "unsafe-plan": "The checker refused a step. For a plan that retopic made, this is a bug to report.";
}
