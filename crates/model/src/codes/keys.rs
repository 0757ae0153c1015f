//! What `impact` and `verify` find. `impact` also uses the plan's codes for what would block a growth.

codes! {
    PARTITIONER_UNKNOWN = "partitioner-unknown": "The records do not show which hash places the keys, or they fit none.";
    MIXED_PARTITIONERS = "mixed-partitioners": "Producers place keys in different ways, so one key can be in several partitions.";
    PARTITIONER_DIFFERS = "partitioner-differs": "The records do not fit the declared partitioner.";
    EARLIER_GROWTH = "earlier-growth": "Some keys sit where a smaller partition count put them.";
    HOT_KEY = "hot-key": "One key carries more than a partition's fair share of the records.";
    BACKLOG_REORDERS = "backlog-reorders": "A group would read the new records of moved keys before their old ones.";
    DOWNSTREAM_LIMIT = "downstream-limit": "More of a group's consumers would work at once than its `downstreamLimit`.";
    PADDED_KEYS = "padded-keys": "Lines of the `--keys` file start or end with white space, which is hashed with the key.";
    OPEN_TRANSACTION = "open-transaction": "Records behind an open transaction were not read.";
    NO_GROWTH_SEEN = "no-growth-seen": "Neither the journal nor the records show a growth, so only key order was checked.";
    IDLE_PARTITIONS = "idle-partitions": "New partitions hold no records.";
    STALE_PRODUCER = "stale-producer": "A producer placed keys by the old partition count after the growth.";
    SPLIT_KEYS = "split-keys": "Keys have records in more than one partition.";
    VERSION_REGRESSION = "version-regression": "A key's version goes backwards.";
    VERSION_UNREADABLE = "version-unreadable": "Records have no version at `--version-field`.";
    PARTITIONS_NOT_TAKEN = "partitions-not-taken": "A live group is not assigned some new partitions.";
    MAY_SKIP = "may-skip": "A group has no commit on new partitions that hold records, or began on them at an unknown offset.";
    OLD_BACKLOG = "old-backlog": "A group has not finished the records from before the growth.";
}
