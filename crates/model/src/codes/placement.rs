//! Why replicas cannot be placed.

codes! {
    TOO_FEW_BROKERS = "too-few-brokers": "The factor is above the number of brokers that are live, not cordoned and not excluded.";
    MIXED_RACKS = "mixed-racks": "Some brokers have a rack and others have none, so the spread over racks cannot be judged.";
    DISK_FULL = "disk-full": "The change would take a log directory past `--max-disk-percent`.";
    STILL_UNEVEN = "still-uneven": "A rebalance cannot bring every broker within the band around the mean.";
    BUDGET_SPENT = "budget-spent": "`--max-bytes` ends a rebalance before every broker is within the band.";
    RACKS_UNREPAIRED = "racks-unrepaired": "Disk space or `--max-bytes` leaves partitions badly spread over racks.";
    UNKNOWN_SIZES = "unknown-sizes": "Partitions of unknown size stay in place, since `--max-bytes` cannot count them.";
    EVENED_BY_COUNT = "evened-by-count": "Sizes are unknown or negligible, so a rebalance evens the number of replicas.";
}
