//! Mistakes in a manifest or another file. They exit 2 before any write.

codes! {
    UNREADABLE = "unreadable": "A file or folder cannot be read.";
    SYNTAX = "syntax": "A file is not valid text, YAML or JSON.";
    TOO_LARGE = "too-large": "A file is past a limit of size, nesting or alias expansion.";
    UNKNOWN_FIELD = "unknown-field": "A field does not exist, or not in this place.";
    BAD_VALUE = "bad-value": "A value is missing, of the wrong type or unit, or out of range.";
    DUPLICATE = "duplicate": "A key, topic or section is stated twice.";
    CONFLICT = "conflict": "Two entries ask for different things.";
    EMPTY_MANIFEST = "empty-manifest": "The files declare nothing.";
    ENVIRONMENT = "environment": "`--env` is missing or unknown, or a variable other than `${env}` is used.";
    UNKNOWN_CONFIG = "unknown-config": "A config key looks like a slip for a known one. This only warns: the key goes to the broker as it is.";
    LEFT_OUT = "left-out": "`export` or `import` met something that a manifest cannot express. This only warns.";
    UNKNOWN_TOPIC = "unknown-topic": "A listed topic does not exist, and does not have `allowCreate: true`.";
    WRONG_CLUSTER = "wrong-cluster": "The cluster's id is not the one in `cluster.id`.";
    UNKNOWN_BROKER = "unknown-broker": "A broker id is not in the cluster.";
    NOTHING_SELECTED = "nothing-selected": "`--topic` matches no topic.";
    RESERVED_TOPIC = "reserved-topic": "The manifest names the topic that holds retopic's lock and journal.";
    INCOMPLETE_TOPIC = "incomplete-topic": "A topic to create lacks `partitions` or `replicationFactor`.";
    NAME_COLLISION = "name-collision": "A topic to create differs from another only in `.` and `_`, which Kafka refuses.";
    BAD_DOCUMENT = "bad-document": "A snapshot, plan or reassignment file is damaged, contradicts itself or is from a newer release.";
}
