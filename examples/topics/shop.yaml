# The manifest that the example pipelines read. To start from your own cluster: retopic export > topics/all.yaml
policy:
  preset: production
defaults:
  replicationFactor: 3
  config: {min.insync.replicas: 2}
topics:
  - name: shop.orders
    owner: checkout
    description: One event for each order placed
    partitions: 12
    allowCreate: true
    allowPartitionIncrease: true
    config: {retention.ms: 14d}
  - name: shop.customers
    owner: accounts
    description: The latest profile of each customer
    partitions: 6
    allowCreate: true
    keyOrder: required
    config: {cleanup.policy: compact}
