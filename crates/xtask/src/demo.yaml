defaults:
  replicationFactor: 3
topics:
  - name: order-events          # 6 partitions at factor 2 today
    partitions: 12
    allowPartitionIncrease: true
  - name: payments              # factor 1 today: one lost disk loses data
    partitions: 6
  - name: page-views            # factor 3 today, and cheap to lose
    partitions: 8
    replicationFactor: 2
    allowPartitionIncrease: true
  - name: user-profile          # already right
    partitions: 6
    keyOrder: required
