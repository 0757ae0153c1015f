//! What a repartition finds. An error stops it, and the same command resumes once the cause is gone.

codes! {
    REPARTITIONING = "repartitioning": "The topic is the source or the target of a repartition, and takes no other change until its cutover or abort.";
    TARGET_EXISTS = "target-exists": "The target exists, and this repartition did not create it.";
    TARGET_TOO_BIG = "target-too-big": "A broker lacks the disk for its share of the target.";
    ORDER_UNKNOWN = "order-unknown": "A key has records in several partitions, and nothing shows their order.";
    SOURCE_PINNED = "source-pinned": "The source deletes and compacts nothing until cutover or abort, so it grows.";
    TARGET_UNGUARDED = "target-unguarded": "The target gets the source's ACLs only at cutover, and the cluster may allow everyone until then.";
    TOPIC_CHANGED = "topic-changed": "The source or the target was deleted, created again or given more partitions, or lost a config that keeps its records.";
    RECORDS_GONE = "records-gone": "Records were deleted before they could be copied or compared.";
    UNREADABLE_RECORDS = "unreadable-records": "A batch is corrupt, or has a message format from before Kafka 0.11.";
    RECORD_TOO_LARGE = "record-too-large": "A record is larger than the target's `max.message.bytes`.";
    COPY_DIFFERS = "copy-differs": "The target does not hold exactly the records that it should.";
    FOREIGN_RECORDS = "foreign-records": "The target holds records that the repartition did not write.";
    COPY_UNFINISHED = "copy-unfinished": "The copy is not complete and verified yet.";
    STILL_WRITING = "still-writing": "A producer still writes to the source, or has a transaction open.";
    NOT_FENCED = "not-fenced": "No ACL keeps producers off the source.";
    LATE_WRITES = "late-writes": "The source took records after the cutover. They are not in the target.";
    GROUP_REPLAYS = "group-replays": "A group has not drained the source, and would read some records twice if it moved now.";
    GROUP_NOT_MOVED = "group-not-moved": "A group got no offsets on the target.";
    GROUP_BEHIND = "group-behind": "A group did not drain the topic in time for a growth in place.";
    REMAINS_UNSAFE = "remains-unsafe": "What a growth in place cannot put in order.";
}
