package oracle;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.TopicPartitionReplica;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Creates, deletes and describes topics. */
record Topics(Admin admin) {
    record Wanted(
        String name, int partitions, short factor, List<List<Integer>> assignment, Map<String, String> configs) {
        NewTopic toNewTopic() {
            if (assignment == null) {
                return new NewTopic(name, partitions, factor).configs(configs);
            }
            Map<Integer, List<Integer>> byPartition = new HashMap<>();
            assignment.forEach(replicas -> byPartition.put(byPartition.size(), replicas));
            return new NewTopic(name, byPartition).configs(configs);
        }
    }

    private record Growth(String topic, int total) { }

    private record Topic(String id, List<Partition> partitions) {
        static Topic of(TopicDescription topic) {
            String id = Objects.requireNonNullElse(topic.topicId(), Uuid.ZERO_UUID).toString();
            return new Topic(id, topic.partitions().stream().map(Partition::of).toList());
        }
    }

    private record Partition(Integer leader, List<Integer> replicas, List<Integer> isr, List<String> racks) {
        static Partition of(TopicPartitionInfo info) {
            Integer leader = info.leader() == null || info.leader().id() < 0 ? null : info.leader().id();
            List<String> racks = info.replicas().stream().map(Node::rack).filter(Objects::nonNull).toList();
            return new Partition(leader, ids(info.replicas()), ids(info.isr()), racks);
        }
    }

    void register(Operations operations) {
        operations.command("createTopics", Wanted[].class,
            topics -> admin.createTopics(Arrays.stream(topics).map(Wanted::toNewTopic).toList()).all().get());
        operations.command("deleteTopics", String[].class, names -> admin.deleteTopics(List.of(names)).all().get());
        operations.command("addPartitions", Growth.class, growth ->
            admin.createPartitions(Map.of(growth.topic(), NewPartitions.increaseTo(growth.total()))).all().get());
        operations.query("topicNames", Void.class,
            none -> admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get());
        operations.query("describeTopics", String[].class, names ->
            describe(List.of(names)).stream().collect(Collectors.toMap(TopicDescription::name, Topic::of)));
        operations.query("haveLogs", String[].class, names -> haveLogs(List.of(names)));
    }

    static List<Integer> ids(List<Node> nodes) {
        return nodes.stream().map(Node::id).toList();
    }

    /** Leaves out the topics that do not exist. */
    List<TopicDescription> describe(List<String> names) throws ExecutionException, InterruptedException {
        List<TopicDescription> found = new ArrayList<>();
        for (KafkaFuture<TopicDescription> topic : admin.describeTopics(names).topicNameValues().values()) {
            try {
                found.add(topic.get());
            } catch (ExecutionException failure) {
                if (!(failure.getCause() instanceof UnknownTopicOrPartitionException)) {
                    throw failure;
                }
            }
        }
        return found;
    }

    List<TopicPartition> partitions(List<String> names) throws ExecutionException, InterruptedException {
        return admin.describeTopics(names).allTopicNames().get().values().stream()
            .flatMap(topic -> topic.partitions().stream()
                .map(info -> new TopicPartition(topic.name(), info.partition())))
            .toList();
    }

    private boolean haveLogs(List<String> names) throws ExecutionException, InterruptedException {
        List<Integer> running = new Brokers(admin).running();
        Set<TopicPartitionReplica> logs = new Moves(admin).sizes(running).keySet();
        List<TopicDescription> topics = describe(names);
        for (TopicDescription topic : topics) {
            for (TopicPartitionInfo info : topic.partitions()) {
                for (int broker : ids(info.replicas())) {
                    TopicPartitionReplica replica = new TopicPartitionReplica(topic.name(), info.partition(), broker);
                    if (running.contains(broker) && !logs.contains(replica)) {
                        return false;
                    }
                }
            }
        }
        return topics.size() == names.size();
    }
}
