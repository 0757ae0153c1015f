//! House rules. Under a `policy` they have the severity that it gives them; without one they only warn.

codes! {
    NAME_TEMPLATE = "name-template": "The name does not follow `policy.naming`.";
    NAME_ENVIRONMENT = "name-environment": "The `<env>` part of the name is not the environment chosen with `--env`.";
    NAME_CHARACTERS = "name-characters": "The name has more than lower-case letters, digits, dots and hyphens.";
    THROWAWAY_NAME = "throwaway-name": "The name says nothing about the records, such as `test` or `topic1`.";
    MISSING_FIELD = "missing-field": "A field that the preset or `policy.require` asks for is not stated.";
    REPLICATION_FACTOR = "replication-factor": "The factor is outside the policy's bounds.";
    MIN_ISR = "min-isr": "`min.insync.replicas` is outside the policy's bounds.";
    MIN_ISR_HEADROOM = "min-isr-headroom": "`min.insync.replicas` is not below the factor, so one restart stops writes.";
    UNCLEAN_ELECTION = "unclean-election": "Unclean leader election is on, which can lose acknowledged records.";
    PARTITION_BOUNDS = "partition-bounds": "The partition count is outside the policy's bounds.";
    IDLE_CONSUMERS = "idle-consumers": "A consumer has more instances than the topic has partitions.";
    RETENTION_BOUNDS = "retention-bounds": "`retention.ms` is outside the policy's bounds.";
    MESSAGE_SIZE_BOUNDS = "message-size-bounds": "`max.message.bytes` is outside the policy's bounds.";
    SENSITIVE_EXTERNAL = "sensitive-external": "The topic is `sensitive` and has `externalAccess`.";
    WORKLOAD_EXCEEDS_SHAPE = "workload-exceeds-shape": "The `workload` needs more partitions, a larger message limit or more `retention.bytes`.";
    CLIENT_ACKS = "client-acks": "The producer does not use `acks=all`, so `min.insync.replicas` does not protect its writes.";
    CLIENT_MESSAGE_SIZE = "client-message-size": "The size limits of producer, topic and consumer do not fit each other.";
    CLIENT_SESSION_TIMEOUT = "client-session-timeout": "The consumer's session timeout is under three heartbeats.";
    CLIENT_POLL_INTERVAL = "client-poll-interval": "`max.poll.interval.ms` leaves too little time for a full poll.";
    CLIENT_AUTO_COMMIT = "client-auto-commit": "The consumer commits offsets on a timer, whether or not the records were processed.";
    CLIENT_OFFSET_RESET = "client-offset-reset": "`auto.offset.reset=latest` skips the first records of new partitions.";
    CLIENT_STATIC_MEMBERSHIP = "client-static-membership": "A consumer that keeps state has no `group.instance.id`, so each restart moves partitions.";
}
