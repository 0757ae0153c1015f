package oracle;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionReplica;

/** Reassignments, elections and the sizes of replicas. */
record Moves(Admin admin) {
    /** Null replicas cancel the move. */
    private record Target(String topic, int partition, List<Integer> replicas) { }

    private record Reassignment(
        String topic, int partition, List<Integer> replicas, List<Integer> adding, List<Integer> removing) { }

    private record ReplicaSize(int broker, String topic, int partition, long bytes) { }

    void register(Operations operations) {
        operations.query("reassignments", Void.class, none -> running());
        operations.command("reassign", Target.class, target -> admin.alterPartitionReassignments(Map.of(
            new TopicPartition(target.topic(), target.partition()),
            Optional.ofNullable(target.replicas()).map(NewPartitionReassignment::new))).all().get());
        // Not `all()`, which counts "no election needed" as a failure.
        operations.command("electPreferredLeaders", String[].class, topics -> admin.electLeaders(
            ElectionType.PREFERRED, Set.copyOf(new Topics(admin).partitions(List.of(topics)))).partitions().get());
        operations.query("replicaSizes", Void.class, none -> replicaSizes());
    }

    Map<TopicPartitionReplica, Long> sizes(List<Integer> brokers) throws ExecutionException, InterruptedException {
        Map<TopicPartitionReplica, Long> sizes = new HashMap<>();
        admin.describeLogDirs(brokers).allDescriptions().get().forEach((broker, folders) ->
            folders.values().forEach(folder -> folder.replicaInfos().forEach((partition, log) ->
                sizes.put(new TopicPartitionReplica(partition.topic(), partition.partition(), broker), log.size()))));
        return sizes;
    }

    private List<ReplicaSize> replicaSizes() throws ExecutionException, InterruptedException {
        List<ReplicaSize> all = new ArrayList<>();
        sizes(new Brokers(admin).running()).forEach((replica, bytes) ->
            all.add(new ReplicaSize(replica.brokerId(), replica.topic(), replica.partition(), bytes)));
        return all;
    }

    private List<Reassignment> running() throws ExecutionException, InterruptedException {
        List<Reassignment> running = new ArrayList<>();
        admin.listPartitionReassignments().reassignments().get().forEach((partition, move) -> running.add(
            new Reassignment(partition.topic(), partition.partition(),
                move.replicas(), move.addingReplicas(), move.removingReplicas())));
        return running;
    }
}
