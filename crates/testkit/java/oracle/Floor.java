package oracle;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import oracle.Topics.Wanted;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.config.ConfigResource;

/** The benchmark's baseline: reads, then sends each kind of change in one call, with no check, lock or throttle. */
record Floor(Admin admin) {
    private static final int POLL_MS = 10;

    void register(Operations operations) {
        operations.command("sendChanges", Wanted[].class, topics -> sendChanges(List.of(topics)));
        operations.query("haveShapes", Wanted[].class, topics -> haveShapes(List.of(topics)));
    }

    private void sendChanges(List<Wanted> wanted) throws ExecutionException, InterruptedException {
        Map<String, TopicDescription> found = describe(wanted);
        List<Wanted> existing = wanted.stream().filter(topic -> found.containsKey(topic.name())).toList();
        List<NewTopic> missing =
            wanted.stream().filter(topic -> !found.containsKey(topic.name())).map(Wanted::toNewTopic).toList();
        admin.createTopics(missing).all().get();
        setConfigs(existing.stream().filter(topic -> !topic.configs().isEmpty()).toList());
        addPartitions(existing.stream().filter(topic -> lacksPartitions(topic, found)).toList());
        addReplicas(existing.stream()
            .filter(topic -> found.get(topic.name()).partitions().get(0).replicas().size() < topic.factor())
            .toList());
    }

    private void setConfigs(List<Wanted> wanted) throws ExecutionException, InterruptedException {
        Map<String, Map<String, String>> found = new Configs(admin).overrides(ConfigResource.Type.TOPIC, names(wanted));
        Map<ConfigResource, Collection<AlterConfigOp>> changes = wanted.stream()
            .filter(topic -> !found.get(topic.name()).entrySet().containsAll(topic.configs().entrySet()))
            .collect(Collectors.toMap(
                topic -> new ConfigResource(ConfigResource.Type.TOPIC, topic.name()),
                topic -> Configs.toOperations(topic.configs())));
        admin.incrementalAlterConfigs(changes).all().get();
    }

    private void addPartitions(List<Wanted> wanted) throws ExecutionException, InterruptedException {
        Map<String, NewPartitions> totals = wanted.stream()
            .collect(Collectors.toMap(Wanted::name, topic -> NewPartitions.increaseTo(topic.partitions())));
        admin.createPartitions(totals).all().get();
    }

    private void addReplicas(List<Wanted> wanted) throws ExecutionException, InterruptedException {
        if (wanted.isEmpty()) {
            return;
        }
        Map<String, TopicDescription> found = describeOnceGrown(wanted);
        List<Node> brokers = new ArrayList<>(new Brokers(admin).live());
        Map<TopicPartition, Optional<NewPartitionReassignment>> targets = new HashMap<>();
        for (Wanted topic : wanted) {
            for (TopicPartitionInfo info : found.get(topic.name()).partitions()) {
                Collections.rotate(brokers, 1);
                List<Integer> replicas = Topics.ids(widen(info.replicas(), topic.factor(), brokers));
                targets.put(
                    new TopicPartition(topic.name(), info.partition()),
                    Optional.of(new NewPartitionReassignment(replicas)));
            }
        }
        admin.alterPartitionReassignments(targets).all().get();
    }

    /** Adds the first brokers that are in a new rack, or failing that, the first that are new. */
    private static List<Node> widen(List<Node> present, int factor, List<Node> brokers) {
        List<Node> replicas = new ArrayList<>(present);
        while (replicas.size() < factor) {
            replicas.add(brokers.stream()
                .filter(broker -> !Topics.ids(replicas).contains(broker.id()))
                .min(Comparator.comparing(
                    broker -> replicas.stream().anyMatch(replica -> Objects.equals(replica.rack(), broker.rack()))))
                .orElseThrow());
        }
        return replicas;
    }

    private Map<String, TopicDescription> describeOnceGrown(List<Wanted> wanted)
        throws ExecutionException, InterruptedException {
        while (true) {
            Map<String, TopicDescription> found = describe(wanted);
            if (wanted.stream().noneMatch(topic -> lacksPartitions(topic, found))) {
                return found;
            }
            Thread.sleep(POLL_MS);
        }
    }

    private boolean haveShapes(List<Wanted> wanted) throws ExecutionException, InterruptedException {
        Map<String, TopicDescription> found = describe(wanted);
        return found.size() == wanted.size() && wanted.stream().allMatch(topic -> {
            List<TopicPartitionInfo> partitions = found.get(topic.name()).partitions();
            return partitions.size() == topic.partitions() && partitions.stream()
                .allMatch(info -> info.replicas().size() == topic.factor() && info.isr().size() == topic.factor());
        });
    }

    private static boolean lacksPartitions(Wanted topic, Map<String, TopicDescription> found) {
        return found.get(topic.name()).partitions().size() < topic.partitions();
    }

    private Map<String, TopicDescription> describe(List<Wanted> wanted)
        throws ExecutionException, InterruptedException {
        return new Topics(admin).describe(names(wanted)).stream()
            .collect(Collectors.toMap(TopicDescription::name, topic -> topic));
    }

    private static List<String> names(List<Wanted> topics) {
        return topics.stream().map(Wanted::name).toList();
    }
}
