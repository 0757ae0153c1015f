package oracle;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** The offsets of partitions and of consumer groups. */
record Offsets(Admin admin) {
    private record GroupOffsets(String group, String topic, List<Long> offsets) { }

    private record Deletion(String topic, int partition, long before) { }

    void register(Operations operations) {
        operations.query("endOffsets", String.class, this::ends);
        operations.command("commitOffsets", GroupOffsets.class, this::commit);
        operations.query("committedOffsets", GroupOffsets.class, this::committed);
        operations.command("deleteRecords", Deletion.class, this::delete);
    }

    private void delete(Deletion wanted) throws ExecutionException, InterruptedException {
        TopicPartition partition = new TopicPartition(wanted.topic(), wanted.partition());
        admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(wanted.before()))).all().get();
    }

    private List<Long> ends(String topic) throws ExecutionException, InterruptedException {
        List<TopicPartition> partitions = new Topics(admin).partitions(List.of(topic));
        Map<TopicPartition, OffsetSpec> latest =
            partitions.stream().collect(Collectors.toMap(partition -> partition, any -> OffsetSpec.latest()));
        Map<TopicPartition, ListOffsetsResultInfo> ends = admin.listOffsets(latest).all().get();
        return partitions.stream().map(partition -> ends.get(partition).offset()).toList();
    }

    private void commit(GroupOffsets wanted) throws ExecutionException, InterruptedException {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        wanted.offsets().forEach(
            offset -> offsets.put(new TopicPartition(wanted.topic(), offsets.size()), new OffsetAndMetadata(offset)));
        admin.alterConsumerGroupOffsets(wanted.group(), offsets).all().get();
    }

    private Map<Integer, Long> committed(GroupOffsets wanted) throws ExecutionException, InterruptedException {
        return admin.listConsumerGroupOffsets(wanted.group()).partitionsToOffsetAndMetadata().get().entrySet().stream()
            .filter(entry -> entry.getKey().topic().equals(wanted.topic()) && entry.getValue() != null)
            .collect(Collectors.toMap(entry -> entry.getKey().partition(), entry -> entry.getValue().offset()));
    }
}
