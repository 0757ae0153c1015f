//! Why replicas cannot be placed.

codes! {
    TOO_FEW_BROKERS = "too-few-brokers": "The factor is above the number of brokers that are live, not cordoned and not excluded.";
    MIXED_RACKS = "mixed-racks": "Some brokers have a rack and others have none, so the spread over racks cannot be judged.";
    DISK_FULL = "disk-full": "The change would take a log directory past `--max-disk-percent`.";
}
